"""Directions from anywhere: SkillBench's files, other tools' files, and the Hub."""

from skillbench.exchange.opening import open_directions

__all__ = ["open_directions"]
