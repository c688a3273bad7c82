# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_inequality_solving_lite
dataset_kwargs:
  skill: inequality_solving
  style: base
  protocol: lite
