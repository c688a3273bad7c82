# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_compare_values
dataset_kwargs:
  skill: compare_values
  style: base
  protocol: paper
