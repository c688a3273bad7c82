format_version: 1
name: pca-360m
method: pca
authors:
- SkillBench
licence: MIT
description: The published recipe, audited on the atomic skills.
directions:
  file: directions.safetensors
  sha256: c9e21edc13444aa2732a471489bdcebd0907ba83d44aebd03a4787defe27d389
  split: train
