"""Thin adapters between SkillBench and lm-eval."""
