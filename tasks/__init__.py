"""Items, prompts and scorers. Nothing here imports torch or the rest of SkillBench."""
