# Written by `python -m skillbench.tasks.code.harness`.
include: _code_exec_lite
task: skillset_code_graph_exec_lite
dataset_kwargs:
  category: graph
  style: base
  protocol: lite
