"""The table of all 34 skills, in the published order."""

from skillbench.tasks.inputs.errors import unknown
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


def find_skill(name: str) -> Skill[object]:
    if name not in SKILLS:
        raise unknown("skill", name, SKILLS)
    return SKILLS[name]
