# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_solve_linear_equation_txt_c
dataset_kwargs:
  skill: solve_linear_equation
  style: txt_c
  protocol: paper
