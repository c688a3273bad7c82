# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_inequality_solving
dataset_kwargs:
  skill: inequality_solving
  style: base
  protocol: paper
