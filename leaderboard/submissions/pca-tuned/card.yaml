format_version: 1
name: pca-tuned
method: pca
authors:
- SkillBench
licence: MIT
description: pca with each skill's strength, sign and blocks chosen at residual scale,
  by the answers' likelihood on five validation items.
directions:
  file: directions.safetensors
  sha256: 07a897f0f233129d5388fdbc69a4a2e00eb82367282664fb02051f2d85c239bf
  split: train
