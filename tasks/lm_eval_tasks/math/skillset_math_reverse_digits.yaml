# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_reverse_digits
dataset_kwargs:
  skill: reverse_digits
  style: base
  protocol: paper
