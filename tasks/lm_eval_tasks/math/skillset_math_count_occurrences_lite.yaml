# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_count_occurrences_lite
dataset_kwargs:
  skill: count_occurrences
  style: base
  protocol: lite
