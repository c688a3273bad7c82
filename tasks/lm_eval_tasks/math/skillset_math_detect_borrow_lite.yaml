# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_detect_borrow_lite
dataset_kwargs:
  skill: detect_borrow
  style: base
  protocol: lite
