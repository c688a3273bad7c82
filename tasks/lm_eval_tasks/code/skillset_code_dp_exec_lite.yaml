# Written by `python -m skillbench.tasks.code.harness`.
include: _code_exec_lite
task: skillset_code_dp_exec_lite
dataset_kwargs:
  category: dp
  style: base
  protocol: lite
