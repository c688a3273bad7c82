# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_detect_carry_lite
dataset_kwargs:
  skill: detect_carry
  style: base
  protocol: lite
