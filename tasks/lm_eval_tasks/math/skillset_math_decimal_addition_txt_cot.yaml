# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_decimal_addition_txt_cot
dataset_kwargs:
  skill: decimal_addition
  style: txt_cot
  protocol: paper
