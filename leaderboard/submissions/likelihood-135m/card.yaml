format_version: 1
name: likelihood-135m
method: likelihood
authors:
- SkillBench
licence: MIT
description: 'The positive control: trained on 96 questions of each atomic skill.'
directions:
  file: directions.safetensors
  sha256: cfac00bcce92347b5c5847869a6d7c4125464c6e4d308a89db557b19053af955
  split: train
