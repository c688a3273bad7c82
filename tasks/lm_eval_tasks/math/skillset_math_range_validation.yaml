# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_range_validation
dataset_kwargs:
  skill: range_validation
  style: base
  protocol: paper
