"""Directions from anywhere: SkillBench's files, other tools' files, and the Hub."""

from skillbench.exchange.exporting import export_directions
from skillbench.exchange.opening import open_directions

__all__ = ["export_directions", "open_directions"]
