"""SkillSet-Math: 16 atomic and 18 composite skills, generated from a seed."""

from skillbench.tasks.math.skills import ATOMIC, COMPOSITE, SKILLS, skill_names
from skillbench.tasks.math.splits import SIZES, VERSION, Item, items

__all__ = ["ATOMIC", "COMPOSITE", "SIZES", "SKILLS", "VERSION", "Item", "items", "skill_names"]
