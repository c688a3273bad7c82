format_version: 1
name: pca-olmo
method: pca
authors:
- SkillBench
licence: MIT
description: The published recipe, on ten items of each atomic skill.
directions:
  file: directions.safetensors
  sha256: a7a4db4696d3458dbeefcd3bb36064ea8b81c3c9d9948f722522533a46af1a16
  split: train
