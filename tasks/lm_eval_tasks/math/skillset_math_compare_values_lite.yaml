# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_compare_values_lite
dataset_kwargs:
  skill: compare_values
  style: base
  protocol: lite
