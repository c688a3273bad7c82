# Written by `python -m skillbench.tasks.code.harness`.
include: _code_named
task: skillset_code_graph_named
dataset_kwargs:
  category: graph
  style: named
  protocol: paper
