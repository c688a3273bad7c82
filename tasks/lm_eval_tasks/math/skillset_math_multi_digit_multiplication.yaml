# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_multi_digit_multiplication
dataset_kwargs:
  skill: multi_digit_multiplication
  style: base
  protocol: paper
