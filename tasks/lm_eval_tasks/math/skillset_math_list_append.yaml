# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_list_append
dataset_kwargs:
  skill: list_append
  style: base
  protocol: paper
