# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_multi_digit_subtraction_txt_cot_lite
dataset_kwargs:
  skill: multi_digit_subtraction
  style: txt_cot
  protocol: lite
