# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_multi_digit_subtraction
dataset_kwargs:
  skill: multi_digit_subtraction
  style: base
  protocol: paper
