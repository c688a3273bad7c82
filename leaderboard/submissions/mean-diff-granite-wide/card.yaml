format_version: 1
name: mean-diff-granite-wide
method: mean_diff
authors:
- SkillBench
licence: MIT
description: From all training examples, at one strength chosen on validation.
directions:
  file: directions.safetensors
  sha256: cf5f9fcf2dce39d7a0fb2ed31a6a47420d309c9ad6b098f734ba4b601cc1287b
  split: train
