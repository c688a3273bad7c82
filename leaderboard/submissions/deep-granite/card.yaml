format_version: 1
name: deep-granite
method: likelihood
authors:
- SkillBench
licence: MIT
description: Trained by the recipe deep.
directions:
  file: directions.safetensors
  sha256: eea6fae78d3fe2539821677b878d3f77b89fce6dae306a34465f5e97df32dbae
  split: train
