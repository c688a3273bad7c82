format_version: 1
name: code-published
method: mean_diff
authors:
- SkillBench
licence: MIT
description: 'The published recipe for code, as shipped: mean_diff over 14 examples
  a pair, at alpha 1 and unit scale.'
directions:
  file: directions.safetensors
  sha256: c9e21edc13444aa2732a471489bdcebd0907ba83d44aebd03a4787defe27d389
  split: train
