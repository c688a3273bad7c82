# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_solve_linear_equation
dataset_kwargs:
  skill: solve_linear_equation
  style: base
  protocol: paper
