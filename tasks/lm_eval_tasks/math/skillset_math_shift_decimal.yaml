# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_shift_decimal
dataset_kwargs:
  skill: shift_decimal
  style: base
  protocol: paper
