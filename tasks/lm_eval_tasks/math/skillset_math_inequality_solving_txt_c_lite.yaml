# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_inequality_solving_txt_c_lite
dataset_kwargs:
  skill: inequality_solving
  style: txt_c
  protocol: lite
