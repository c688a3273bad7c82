# Written by `python -m skillbench.tasks.code.harness`.
include: _code_named
task: skillset_code_structures_named
dataset_kwargs:
  category: structures
  style: named
  protocol: paper
