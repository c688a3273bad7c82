format_version: 1
name: reps-tuned-granite-wide
method: reps
authors:
- SkillBench
licence: MIT
description: The last checkpoint of RePS, at one strength chosen on validation.
directions:
  file: directions.safetensors
  sha256: 41746cd8b2750d561ba67d9af790d3221525b127e2250ee342614d8f35ff123b
  split: train
