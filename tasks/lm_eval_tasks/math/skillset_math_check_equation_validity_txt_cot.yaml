# Written by `python -m skillbench.tasks.math.harness`.
include: _paper
task: skillset_math_check_equation_validity_txt_cot
dataset_kwargs:
  skill: check_equation_validity
  style: txt_cot
  protocol: paper
