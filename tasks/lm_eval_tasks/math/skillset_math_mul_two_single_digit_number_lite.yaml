# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_mul_two_single_digit_number_lite
dataset_kwargs:
  skill: mul_two_single_digit_number
  style: base
  protocol: lite
