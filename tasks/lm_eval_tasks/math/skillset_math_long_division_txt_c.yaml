# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_long_division_txt_c
dataset_kwargs:
  skill: long_division
  style: txt_c
  protocol: paper
