# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_detect_borrow
dataset_kwargs:
  skill: detect_borrow
  style: base
  protocol: paper
