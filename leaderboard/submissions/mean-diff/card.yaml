format_version: 1
name: mean-diff
method: mean_diff
authors:
- SkillBench
licence: MIT
description: Each skill's mean state less that of the other 33, over 200 texts a skill,
  at alpha 2 and unit scale.
directions:
  file: directions.safetensors
  sha256: b0f1c48ff5bdbb2838dd6b37baab6618d509edbe26b932dc45964a5e3b528898
  split: train
