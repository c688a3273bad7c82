# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_multi_digit_subtraction_txt_c
dataset_kwargs:
  skill: multi_digit_subtraction
  style: txt_c
  protocol: paper
