format_version: 1
name: deep-360m
method: likelihood
authors:
- SkillBench
licence: MIT
description: Trained by the recipe deep.
directions:
  file: directions.safetensors
  sha256: e3d6a0e3036582ee4ef43e43408d8de59d224226e2573548ff35f0eb7e812c77
  split: train
