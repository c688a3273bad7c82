# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_add_multiple_numbers_lite
dataset_kwargs:
  skill: add_multiple_numbers
  style: base
  protocol: lite
