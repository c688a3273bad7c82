"""Score a response against a reference answer, by value. docs/scoring.md gives the rules."""

from skillbench.tasks.scoring.scorer import KINDS, Kind, Score, score

__all__ = ["KINDS", "Kind", "Score", "score"]
