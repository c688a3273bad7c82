# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_long_division_txt_cot_lite
dataset_kwargs:
  skill: long_division
  style: txt_cot
  protocol: lite
