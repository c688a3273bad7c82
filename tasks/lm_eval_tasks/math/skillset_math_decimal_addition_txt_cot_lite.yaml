# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_decimal_addition_txt_cot_lite
dataset_kwargs:
  skill: decimal_addition
  style: txt_cot
  protocol: lite
