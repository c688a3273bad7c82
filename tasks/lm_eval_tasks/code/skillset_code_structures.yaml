# Written by `python -m skillbench.tasks.code.harness`.
include: _code
task: skillset_code_structures
dataset_kwargs:
  category: structures
  style: base
  protocol: paper
