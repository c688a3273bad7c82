# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_multi_digit_addition_lite
dataset_kwargs:
  skill: multi_digit_addition
  style: base
  protocol: lite
