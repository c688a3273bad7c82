# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_subtract_two_single_digits
dataset_kwargs:
  skill: subtract_two_single_digits
  style: base
  protocol: paper
