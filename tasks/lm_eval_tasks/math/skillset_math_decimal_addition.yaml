# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_decimal_addition
dataset_kwargs:
  skill: decimal_addition
  style: base
  protocol: paper
