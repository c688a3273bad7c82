# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_extract_digits_lite
dataset_kwargs:
  skill: extract_digits
  style: base
  protocol: lite
