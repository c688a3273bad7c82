# Written by `python -m skillbench.tasks.code.harness`.
include: _code_exec_lite
task: skillset_code_structures_exec_lite
dataset_kwargs:
  category: structures
  style: base
  protocol: lite
