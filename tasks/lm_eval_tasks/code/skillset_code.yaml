# Written by `python -m skillbench.tasks.code.harness`.
group: skillset_code
task:
- skillset_code_graph
- skillset_code_dp
- skillset_code_structures
aggregate_metric_list:
- metric: match
  weight_by_size: true
- metric: opposite
  weight_by_size: true
- metric: parsed
  weight_by_size: true
- metric: cut_off
  weight_by_size: true
metadata:
  version: 1
