# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_get_place_value_lite
dataset_kwargs:
  skill: get_place_value
  style: base
  protocol: lite
