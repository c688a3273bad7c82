# Written by `python -m skillbench.tasks.math.harness`.
include: _lite
task: skillset_math_count_occurrences_txt_cot_lite
dataset_kwargs:
  skill: count_occurrences
  style: txt_cot
  protocol: lite
