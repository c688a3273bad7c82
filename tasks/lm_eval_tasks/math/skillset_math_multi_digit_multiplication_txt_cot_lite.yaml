# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_multi_digit_multiplication_txt_cot_lite
dataset_kwargs:
  skill: multi_digit_multiplication
  style: txt_cot
  protocol: lite
