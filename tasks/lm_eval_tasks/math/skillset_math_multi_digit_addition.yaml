# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_multi_digit_addition
dataset_kwargs:
  skill: multi_digit_addition
  style: base
  protocol: paper
