# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_sum_of_range_txt_cot_lite
dataset_kwargs:
  skill: sum_of_range
  style: txt_cot
  protocol: lite
