# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_long_division_lite
dataset_kwargs:
  skill: long_division
  style: base
  protocol: lite
