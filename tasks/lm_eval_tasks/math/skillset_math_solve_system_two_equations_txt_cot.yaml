# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_solve_system_two_equations_txt_cot
dataset_kwargs:
  skill: solve_system_two_equations
  style: txt_cot
  protocol: paper
