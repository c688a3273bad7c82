"""SkillSet-Code: which of two algorithms does a model write, and does it work?"""
