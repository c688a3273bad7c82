# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_inequality_solving_txt_cot
dataset_kwargs:
  skill: inequality_solving
  style: txt_cot
  protocol: paper
