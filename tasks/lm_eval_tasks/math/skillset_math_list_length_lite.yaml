# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_list_length_lite
dataset_kwargs:
  skill: list_length
  style: base
  protocol: lite
