# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_solve_system_two_equations_lite
dataset_kwargs:
  skill: solve_system_two_equations
  style: base
  protocol: lite
