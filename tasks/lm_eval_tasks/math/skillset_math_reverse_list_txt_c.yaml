# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_reverse_list_txt_c
dataset_kwargs:
  skill: reverse_list
  style: txt_c
  protocol: paper
