# Written by `python -m skillbench.tasks.code.harness`.
include: _code_exec
task: skillset_code_graph_exec
dataset_kwargs:
  category: graph
  style: base
  protocol: paper
