# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_count_occurrences_txt_c
dataset_kwargs:
  skill: count_occurrences
  style: txt_c
  protocol: paper
