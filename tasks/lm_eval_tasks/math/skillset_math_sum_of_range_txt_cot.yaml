# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_sum_of_range_txt_cot
dataset_kwargs:
  skill: sum_of_range
  style: txt_cot
  protocol: paper
