# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_list_index
dataset_kwargs:
  skill: list_index
  style: base
  protocol: paper
