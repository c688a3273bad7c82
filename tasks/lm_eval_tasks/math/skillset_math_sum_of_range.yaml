# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_sum_of_range
dataset_kwargs:
  skill: sum_of_range
  style: base
  protocol: paper
