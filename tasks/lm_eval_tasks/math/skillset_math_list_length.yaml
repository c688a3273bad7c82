# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_list_length
dataset_kwargs:
  skill: list_length
  style: base
  protocol: paper
