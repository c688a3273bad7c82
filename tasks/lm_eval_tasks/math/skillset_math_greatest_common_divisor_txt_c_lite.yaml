# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_greatest_common_divisor_txt_c_lite
dataset_kwargs:
  skill: greatest_common_divisor
  style: txt_c
  protocol: lite
