# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_add_multiple_numbers
dataset_kwargs:
  skill: add_multiple_numbers
  style: base
  protocol: paper
