# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_shift_decimal_lite
dataset_kwargs:
  skill: shift_decimal
  style: base
  protocol: lite
