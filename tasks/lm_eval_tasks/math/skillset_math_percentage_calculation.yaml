# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_percentage_calculation
dataset_kwargs:
  skill: percentage_calculation
  style: base
  protocol: paper
