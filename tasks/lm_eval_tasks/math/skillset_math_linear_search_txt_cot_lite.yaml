# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_linear_search_txt_cot_lite
dataset_kwargs:
  skill: linear_search
  style: txt_cot
  protocol: lite
