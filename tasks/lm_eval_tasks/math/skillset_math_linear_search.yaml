# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_linear_search
dataset_kwargs:
  skill: linear_search
  style: base
  protocol: paper
