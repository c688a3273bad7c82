# Written by `python -m skillbench.tasks.code.harness`.
include: _code_named_lite
task: skillset_code_graph_named_lite
dataset_kwargs:
  category: graph
  style: named
  protocol: lite
