# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_check_equation_validity_lite
dataset_kwargs:
  skill: check_equation_validity
  style: base
  protocol: lite
