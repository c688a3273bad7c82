# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_linear_search_txt_c
dataset_kwargs:
  skill: linear_search
  style: txt_c
  protocol: paper
