# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_rounding_numbers
dataset_kwargs:
  skill: rounding_numbers
  style: base
  protocol: paper
