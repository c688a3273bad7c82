"""The table of all 34 skills, in the published order."""

from collections.abc import Iterable

from skillbench.tasks.errors import unknown
from skillbench.tasks.math import algebra, arithmetic, atomic, sequences
from skillbench.tasks.math.skill import Skill

_ALL: tuple[Skill[object], ...] = (
    *atomic.SKILLS,
    *arithmetic.SKILLS,
    *algebra.SKILLS,
    *sequences.SKILLS,
)
SKILLS = {skill.name: skill for skill in _ALL}
ATOMIC = tuple(name for name, skill in SKILLS.items() if not skill.parts)
COMPOSITE = tuple(name for name, skill in SKILLS.items() if skill.parts)
GROUPS = {"atomic": ATOMIC, "composite": COMPOSITE}


def find_skill(name: str) -> Skill[object]:
    if name not in SKILLS:
        raise unknown("skill", name, SKILLS)
    return SKILLS[name]


def skill_names(names: Iterable[str] | None = None) -> list[str]:
    """Each named skill once, with `atomic` and `composite` spelt out; all of them for `None`."""
    if names is None:
        return list(SKILLS)
    spelt_out = (member for name in names for member in GROUPS.get(name, [name]))
    return [find_skill(name).name for name in dict.fromkeys(spelt_out)]
