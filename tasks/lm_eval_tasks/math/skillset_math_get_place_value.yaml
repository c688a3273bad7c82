# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_get_place_value
dataset_kwargs:
  skill: get_place_value
  style: base
  protocol: paper
