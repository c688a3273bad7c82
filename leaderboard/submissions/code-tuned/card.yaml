format_version: 1
name: code-tuned
method: mean_diff
authors:
- SkillBench
licence: MIT
description: The shipped code directions, with each pair's strength and sign chosen
  at residual scale by the match rate on ten validation examples.
directions:
  file: directions.safetensors
  sha256: f0469d8f80867bd206675eecedd352c85ffea644606e65262626cc80ce478fec
  split: train
