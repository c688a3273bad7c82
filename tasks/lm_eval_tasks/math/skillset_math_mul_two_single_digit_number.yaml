# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_mul_two_single_digit_number
dataset_kwargs:
  skill: mul_two_single_digit_number
  style: base
  protocol: paper
