format_version: 1
name: likelihood-360m-rotated
method: likelihood
authors:
- SkillBench
licence: MIT
description: The directions of likelihood-360m under the operation rotate, which keeps
  each state's length, at that operation's default strength.
directions:
  file: directions.safetensors
  sha256: 79608d86585e7e6bbd41785b75b794d438a0be726e807bb0c5eaec978345613f
  split: train
