# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_percentage_calculation_txt_c_lite
dataset_kwargs:
  skill: percentage_calculation
  style: txt_c
  protocol: lite
