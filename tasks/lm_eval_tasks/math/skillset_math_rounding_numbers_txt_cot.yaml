# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_rounding_numbers_txt_cot
dataset_kwargs:
  skill: rounding_numbers
  style: txt_cot
  protocol: paper
