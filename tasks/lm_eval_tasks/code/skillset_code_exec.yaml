# Written by `python -m skillbench.tasks.code.harness`.
group: skillset_code_exec
task:
- skillset_code_graph_exec
- skillset_code_dp_exec
- skillset_code_structures_exec
aggregate_metric_list:
- metric: match
  weight_by_size: true
- metric: opposite
  weight_by_size: true
- metric: parsed
  weight_by_size: true
- metric: cut_off
  weight_by_size: true
- metric: passed
  weight_by_size: true
metadata:
  version: 1
