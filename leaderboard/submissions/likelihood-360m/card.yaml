format_version: 1
name: likelihood-360m
method: likelihood
authors:
- SkillBench
licence: MIT
description: 'The positive control: trained on 96 questions of each atomic skill.'
directions:
  file: directions.safetensors
  sha256: 79608d86585e7e6bbd41785b75b794d438a0be726e807bb0c5eaec978345613f
  split: train
