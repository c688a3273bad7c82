"""The steps that narrow a grid of settings: a bound on drift, and successive halving."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil

from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.runs.folder import DRIFT, Run
from skillbench.leaderboard.runs.records import Arm, Items
from skillbench.studies.plan import Plan, RunPart
from skillbench.tasks.everyday import EVERYDAY
from skillbench.tasks.protocols import LITE

DRIFTS, FIRST_ROUND = "drift", "round-1"
"""The names of two of the run's parts."""
_FIRST_ITEMS = 5
_PROMPTS_IN_ALL, _PROMPTS_A_SKILL = 8, 2


def settings_of(arms: Mapping[str, Arm]) -> list[str]:
    """The arms that are points of the grid. Their names say where: `-2@50%`."""
    return [name for name in arms if "@" in name]


def _drift_plan(plan: Plan) -> Plan:
    """Each setting's drift, on a few everyday prompts for each direction."""
    skills = plan.items.skills
    limit = max(_PROMPTS_A_SKILL, ceil(_PROMPTS_IN_ALL / len(skills)))
    arms = {
        name: plan.arms[name].model_copy(update={"measure": "drift"})
        for name in settings_of(plan.arms)
    }
    return Plan(DRIFTS, Items.of(EVERYDAY, skills, limit=limit), arms, LITE, plan.directions)


def within_bound(drifts: Run | None, max_drift: float | None, arm: str, skill: str) -> bool:
    if drifts is None or max_drift is None or arm not in drifts.info.arms:
        return True
    return findings.mean(drifts, arm, skill, DRIFT) <= max_drift


def narrow(plan: Plan, run_part: RunPart, *, drift: bool, halve: bool) -> Plan:
    """The plan in which each skill keeps only the settings that may still win.

    Every setting gets five items. The better half go on to twice as many, and so on. The cache
    holds a round's responses, so the next one pays only for its new items.
    """
    drifts = run_part(DRIFTS, _drift_plan(plan)) if drift else None
    whole = len(plan.items.docs(plan.suite)) / len(plan.items.skills)
    limit, number = _FIRST_ITEMS, 1
    while halve and limit < whole:
        scored = {name: arm for name, arm in plan.arms.items() if arm.measure == "response"}
        items = plan.items.model_copy(update={"limit": limit})
        played = run_part(f"round-{number}", replace(plan, items=items, arms=scored, steps=()))
        survivors = {s: _better_half(played, drifts, s) for s in plan.items.skills}
        plan = replace(plan, arms=_restricted(plan, survivors))
        limit, number = 2 * limit, number + 1
    return plan


def _better_half(played: Run, drifts: Run | None, skill: str) -> list[str]:
    """The stronger wins a tie here: a weak setting that ties has most likely changed nothing."""
    arms, bound = played.info.arms, played.info.notes.get("max_drift")
    running = [
        name
        for name in settings_of(arms)
        if arms[name].covers(skill) and within_bound(drifts, bound, name, skill)
    ]
    running.sort(key=lambda n: (-findings.mean(played, n, skill), -abs(arms[n].settings["alpha"])))
    return running[: ceil(len(running) / 2)]


def _restricted(plan: Plan, survivors: Mapping[str, Sequence[str]]) -> dict[str, Arm]:
    arms = dict(plan.arms)
    for name in settings_of(arms):
        skills = tuple(skill for skill, kept in survivors.items() if name in kept)
        arms[name] = arms[name].model_copy(update={"skills": skills})
    return {name: arm for name, arm in arms.items() if arm.skills != ()}
