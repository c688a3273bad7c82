# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_check_equation_validity
dataset_kwargs:
  skill: check_equation_validity
  style: base
  protocol: paper
