# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_algebraic_simplification_txt_c
dataset_kwargs:
  skill: algebraic_simplification
  style: txt_c
  protocol: paper
