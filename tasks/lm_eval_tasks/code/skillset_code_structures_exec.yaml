# Written by `python -m skillbench.tasks.code.harness`.
include: _code_exec
task: skillset_code_structures_exec
dataset_kwargs:
  category: structures
  style: base
  protocol: paper
