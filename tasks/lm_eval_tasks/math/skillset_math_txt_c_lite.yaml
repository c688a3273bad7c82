# Written by `python -m skillbench.tasks.math.harness`.
group: skillset_math_txt_c_lite
task:
- skillset_math_composite_txt_c_lite
aggregate_metric_list:
- metric: acc
  weight_by_size: false
- metric: acc_lenient
  weight_by_size: false
- metric: boxed
  weight_by_size: false
metadata:
  version: 1
