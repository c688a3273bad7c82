# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_reverse_list_lite
dataset_kwargs:
  skill: reverse_list
  style: base
  protocol: lite
