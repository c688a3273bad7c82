# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_reverse_digits_lite
dataset_kwargs:
  skill: reverse_digits
  style: base
  protocol: lite
