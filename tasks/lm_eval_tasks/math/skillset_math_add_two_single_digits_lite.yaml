# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_add_two_single_digits_lite
dataset_kwargs:
  skill: add_two_single_digits
  style: base
  protocol: lite
