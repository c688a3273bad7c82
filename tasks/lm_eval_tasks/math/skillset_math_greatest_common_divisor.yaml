# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_greatest_common_divisor
dataset_kwargs:
  skill: greatest_common_divisor
  style: base
  protocol: paper
