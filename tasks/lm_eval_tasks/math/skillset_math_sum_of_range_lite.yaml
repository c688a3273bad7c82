# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_sum_of_range_lite
dataset_kwargs:
  skill: sum_of_range
  style: base
  protocol: lite
