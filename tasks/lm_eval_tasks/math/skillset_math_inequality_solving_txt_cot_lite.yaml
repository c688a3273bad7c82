# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_inequality_solving_txt_cot_lite
dataset_kwargs:
  skill: inequality_solving
  style: txt_cot
  protocol: lite
