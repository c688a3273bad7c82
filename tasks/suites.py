"""Finding a suite by its name or by a skill: a built-in one, or another package's."""

from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import entry_points

from skillbench.tasks.code import suite as code
from skillbench.tasks.everyday import EVERYDAY
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.inputs.plugins import load_plugin
from skillbench.tasks.math.suite import MATH
from skillbench.tasks.suite import Doc, Result, Suite
from skillbench.tasks.transfer.suite import TRANSFER

__all__ = ["SUITES", "Doc", "Result", "Suite", "find_suite", "skill_names", "suite_of"]

ENTRY_POINTS = "skillbench.suites"
SUITES: dict[str, Suite] = {suite.name: suite for suite in (MATH, TRANSFER, *code.SUITES, EVERYDAY)}


def find_suite(name: str) -> Suite:
    """Another package's code is imported only when its suite is named."""
    if name in SUITES:
        return SUITES[name]
    registered = entry_points(group=ENTRY_POINTS)
    if name not in registered.names:
        raise unknown("suite", name, [*SUITES, *sorted(registered.names)])
    point = registered[name]
    suite = load_plugin("suite", point)
    if not isinstance(suite, Suite):
        raise InputError(f"{point.value} is registered as the suite {name!r}, but is no Suite")
    source = f"{point.dist.name} {point.dist.version}" if point.dist else point.value
    return replace(suite, name=name, source=source)


def skill_names(names: Iterable[str], suite: Suite | None = None) -> list[str]:
    """Each named skill once, with groups spelt out. Without `suite`, any built-in one's will do."""
    suites = [suite] if suite else SUITES.values()
    groups = {name: members for each in suites for name, members in each.groups.items()}
    known = dict.fromkeys(skill for each in suites for skill in each.skills)
    spelt_out = [member for name in names for member in groups.get(name, [name])]
    if not spelt_out:
        raise InputError("no skill is named; name at least one")
    if strange := [name for name in spelt_out if name not in known]:
        raise unknown("skill", strange[0], known)
    return list(dict.fromkeys(spelt_out))


def suite_of(skill: str) -> str:
    """The first built-in suite that has this skill, for a user who names no suite."""
    for name, suite in SUITES.items():
        if skill in suite.skills:
            return name
    raise unknown("skill", skill, (skill for suite in SUITES.values() for skill in suite.skills))
