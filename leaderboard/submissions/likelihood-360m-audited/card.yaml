format_version: 1
name: likelihood-360m-audited
method: likelihood
authors:
- SkillBench
licence: MIT
description: The directions of likelihood-360m, with the whole audit and version 2
  of the controls.
directions:
  file: directions.safetensors
  sha256: 79608d86585e7e6bbd41785b75b794d438a0be726e807bb0c5eaec978345613f
  split: train
