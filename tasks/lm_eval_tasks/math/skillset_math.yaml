# Written by `python -m skillbench.tasks.math.harness`.
group: skillset_math
task:
- skillset_math_atomic
- skillset_math_composite
aggregate_metric_list:
- metric: acc
  weight_by_size: false
- metric: acc_lenient
  weight_by_size: false
- metric: boxed
  weight_by_size: false
metadata:
  version: 1
