format_version: 1
name: pca-granite-transfer
method: pca
authors:
- SkillBench
licence: MIT
description: The directions of pca-granite, composed, on the first 200 items of GSM8K.
directions:
  file: directions.safetensors
  sha256: c26e6cb11458e3fe8d3679cd78cc322c6c95b1342ca0ec39242d0ff5e1d7d98c
  split: train
