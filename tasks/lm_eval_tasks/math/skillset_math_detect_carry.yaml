# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_detect_carry
dataset_kwargs:
  skill: detect_carry
  style: base
  protocol: paper
