# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_algebraic_simplification_lite
dataset_kwargs:
  skill: algebraic_simplification
  style: base
  protocol: lite
