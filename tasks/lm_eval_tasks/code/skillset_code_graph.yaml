# Written by `python -m skillbench.tasks.code.harness`.
include: _code
task: skillset_code_graph
dataset_kwargs:
  category: graph
  style: base
  protocol: paper
