# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_list_append_lite
dataset_kwargs:
  skill: list_append
  style: base
  protocol: lite
