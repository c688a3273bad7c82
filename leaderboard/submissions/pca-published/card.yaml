format_version: 1
name: pca-published
method: pca
authors:
- SkillBench
licence: MIT
description: 'The published recipe, as shipped: pca at alpha 2, unit scale.'
directions:
  file: directions.safetensors
  sha256: c9e21edc13444aa2732a471489bdcebd0907ba83d44aebd03a4787defe27d389
  split: train
