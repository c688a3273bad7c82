# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_divide_single_digits_lite
dataset_kwargs:
  skill: divide_single_digits
  style: base
  protocol: lite
