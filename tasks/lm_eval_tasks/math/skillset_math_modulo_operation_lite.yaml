# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_modulo_operation_lite
dataset_kwargs:
  skill: modulo_operation
  style: base
  protocol: lite
