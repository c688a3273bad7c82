# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_extract_digits
dataset_kwargs:
  skill: extract_digits
  style: base
  protocol: paper
