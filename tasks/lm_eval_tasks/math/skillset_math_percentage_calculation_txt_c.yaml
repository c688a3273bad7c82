# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_percentage_calculation_txt_c
dataset_kwargs:
  skill: percentage_calculation
  style: txt_c
  protocol: paper
