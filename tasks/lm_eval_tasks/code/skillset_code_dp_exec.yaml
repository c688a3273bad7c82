# Written by `python -m skillbench.tasks.code.harness`.
include: _code_exec
task: skillset_code_dp_exec
dataset_kwargs:
  category: dp
  style: base
  protocol: paper
