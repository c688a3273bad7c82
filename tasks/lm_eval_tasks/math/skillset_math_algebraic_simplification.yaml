# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_algebraic_simplification
dataset_kwargs:
  skill: algebraic_simplification
  style: base
  protocol: paper
