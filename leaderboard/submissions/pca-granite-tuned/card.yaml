format_version: 1
name: pca-granite-tuned
method: pca
authors:
- SkillBench
licence: MIT
description: The directions of pca-granite, tuned by score on validation, on ten items
  a skill.
directions:
  file: directions.safetensors
  sha256: c2c6eac7ba919e07e135f8bb84ad2adff867ad17c2de7c6c6075c068660bec02
  split: train
