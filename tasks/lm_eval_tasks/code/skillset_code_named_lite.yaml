# Written by `python -m skillbench.tasks.code.harness`.
group: skillset_code_named_lite
task:
- skillset_code_graph_named_lite
- skillset_code_dp_named_lite
- skillset_code_structures_named_lite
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
