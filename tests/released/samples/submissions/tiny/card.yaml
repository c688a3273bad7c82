format_version: 1
name: tiny
method: pca, mean_diff
authors:
- SkillBench
licence: MIT
directions:
  file: directions.safetensors
  sha256: 392d615d77b4dab447e14cfedb516b019668df33d7b23fdacdb66a92134ab64b
  split: train
