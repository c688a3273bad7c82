# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_reverse_list
dataset_kwargs:
  skill: reverse_list
  style: base
  protocol: paper
