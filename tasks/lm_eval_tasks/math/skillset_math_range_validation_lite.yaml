# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_range_validation_lite
dataset_kwargs:
  skill: range_validation
  style: base
  protocol: lite
