# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_divide_single_digits
dataset_kwargs:
  skill: divide_single_digits
  style: base
  protocol: paper
