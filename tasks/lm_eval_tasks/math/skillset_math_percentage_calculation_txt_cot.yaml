# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_percentage_calculation_txt_cot
dataset_kwargs:
  skill: percentage_calculation
  style: txt_cot
  protocol: paper
