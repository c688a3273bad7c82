"""SkillSet-Math: 16 atomic and 18 composite skills, generated from a seed."""

from skillbench.tasks.math.prompts import PROMPTS, prompt
from skillbench.tasks.math.skills import ATOMIC, COMPOSITE, SKILLS
from skillbench.tasks.math.splits import SIZES, VERSION, Item, items

__all__ = [
    "ATOMIC",
    "COMPOSITE",
    "PROMPTS",
    "SIZES",
    "SKILLS",
    "VERSION",
    "Item",
    "items",
    "prompt",
]
