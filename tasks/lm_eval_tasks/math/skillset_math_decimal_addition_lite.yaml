# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_decimal_addition_lite
dataset_kwargs:
  skill: decimal_addition
  style: base
  protocol: lite
