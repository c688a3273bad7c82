# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_count_occurrences
dataset_kwargs:
  skill: count_occurrences
  style: base
  protocol: paper
