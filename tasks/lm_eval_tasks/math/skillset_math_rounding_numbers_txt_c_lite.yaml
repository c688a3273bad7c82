# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_rounding_numbers_txt_c_lite
dataset_kwargs:
  skill: rounding_numbers
  style: txt_c
  protocol: lite
