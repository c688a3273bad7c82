format_version: 1
name: deep-olmo
method: likelihood
authors:
- SkillBench
licence: MIT
description: Trained by the recipe deep.
directions:
  file: directions.safetensors
  sha256: 568fc54841778395ef52010431008344cd7cd70fba7003e681e73960ed1c44ae
  split: train
