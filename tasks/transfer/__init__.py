"""GSM8K and MATH-500, on which directions from SkillSet-Math are tried for transfer."""

from skillbench.tasks.transfer.benchmarks import BENCHMARKS, SHOTS, VERSION, docs, prompt

__all__ = ["BENCHMARKS", "SHOTS", "VERSION", "docs", "prompt"]
