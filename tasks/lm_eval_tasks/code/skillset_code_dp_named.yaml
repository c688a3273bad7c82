# Written by `python -m skillbench.tasks.code.harness`.
include: _code_named
task: skillset_code_dp_named
dataset_kwargs:
  category: dp
  style: named
  protocol: paper
