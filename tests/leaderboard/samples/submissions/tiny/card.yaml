format_version: 1
name: tiny
method: random
authors:
- SkillBench
licence: MIT
description: 'A sample of format 1: a tiny random model, with responses cut to four
  tokens.'
directions:
  file: directions.safetensors
  sha256: 134d0ad66f1e8f200b9e8ad604752412d2644342c1cabb57bd2ce54aa2c4da9f
  split: nothing
