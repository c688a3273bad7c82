# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_greatest_common_divisor_lite
dataset_kwargs:
  skill: greatest_common_divisor
  style: base
  protocol: lite
