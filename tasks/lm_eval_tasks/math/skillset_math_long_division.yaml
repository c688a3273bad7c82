# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_long_division
dataset_kwargs:
  skill: long_division
  style: base
  protocol: paper
