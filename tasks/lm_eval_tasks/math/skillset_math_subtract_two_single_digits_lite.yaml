# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_subtract_two_single_digits_lite
dataset_kwargs:
  skill: subtract_two_single_digits
  style: base
  protocol: lite
