# Written by `python -m skillbench.tasks.code.harness`.
include: _code_named_lite
task: skillset_code_dp_named_lite
dataset_kwargs:
  category: dp
  style: named
  protocol: lite
