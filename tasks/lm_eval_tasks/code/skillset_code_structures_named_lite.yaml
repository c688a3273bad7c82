# Written by `python -m skillbench.tasks.code.harness`.
include: _code_named_lite
task: skillset_code_structures_named_lite
dataset_kwargs:
  category: structures
  style: named
  protocol: lite
