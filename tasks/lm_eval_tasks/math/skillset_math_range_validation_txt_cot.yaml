# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_range_validation_txt_cot
dataset_kwargs:
  skill: range_validation
  style: txt_cot
  protocol: paper
