"""Directions from anywhere: SkillBench's files, other tools' files, and the Hub."""

from skillbench.exchange.argument import open_directions
from skillbench.exchange.exports import export_directions

__all__ = ["export_directions", "open_directions"]
