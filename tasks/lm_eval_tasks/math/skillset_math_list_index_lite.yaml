# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_list_index_lite
dataset_kwargs:
  skill: list_index
  style: base
  protocol: lite
