# Written by `python -m skillbench.tasks.transfer.harness`.
output_type: generate_until
test_split: test
doc_to_text: prompt
doc_to_target: answer
generation_kwargs:
  until: []
  do_sample: false
  max_gen_toks: 4096
metric_list:
- metric: acc
  aggregation: mean
  higher_is_better: true
- metric: acc_lenient
  aggregation: mean
  higher_is_better: true
- metric: boxed
  aggregation: mean
  higher_is_better: true
metadata:
  version: 1
task: skillset_gsm8k
custom_dataset: !function skillbench.tasks.transfer.harness.load
dataset_kwargs:
  benchmark: gsm8k
  protocol: paper
process_results: !function skillbench.tasks.transfer.harness.process_results
fewshot_split: train
fewshot_config:
  sampler: first_n
  doc_to_target: solution
target_delimiter: '


  '
fewshot_delimiter: '


  '
