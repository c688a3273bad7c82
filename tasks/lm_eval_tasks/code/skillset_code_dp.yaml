# Written by `python -m skillbench.tasks.code.harness`.
include: _code
task: skillset_code_dp
dataset_kwargs:
  category: dp
  style: base
  protocol: paper
