# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_modulo_operation
dataset_kwargs:
  skill: modulo_operation
  style: base
  protocol: paper
