# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_add_two_single_digits
dataset_kwargs:
  skill: add_two_single_digits
  style: base
  protocol: paper
