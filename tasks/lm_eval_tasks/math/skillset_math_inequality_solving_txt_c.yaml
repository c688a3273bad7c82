# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_inequality_solving_txt_c
dataset_kwargs:
  skill: inequality_solving
  style: txt_c
  protocol: paper
