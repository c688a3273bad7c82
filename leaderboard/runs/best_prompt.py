"""The arm `prompt`: its candidates, and the choice among them on validation items."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean

from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm, Items
from skillbench.leaderboard.stats.estimates import by_skill
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suite import Suite

PART = "prompts"
"""The study that tries the candidates, and its name among the parts of the run that it serves."""
SHOTS = (1, 4, 8)
_ITEMS_IN_ALL, _ITEMS_A_SKILL = 160, 10


def validation_items(tested: Items) -> Items:
    """Ten for each skill, or 160 in all if that is more, and never more than the test has."""
    enough = max(_ITEMS_A_SKILL, ceil(_ITEMS_IN_ALL / len(tested.skills)))
    limit = min(enough, tested.limit or enough)
    return tested.model_copy(update={"splits": ("validation",), "limit": limit})


def candidates(suite: Suite, skills: Sequence[str], measure: str = "response") -> dict[str, Arm]:
    """The shortest prompts come first, so that they win a tie."""
    styles = {"base": list(skills)}
    if suite.takes_shots and "train" in suite.splits:
        examples = min(len(suite.docs(skill, "train", max(SHOTS), 0)) for skill in skills)
        styles |= {f"{count}_shot": list(skills) for count in SHOTS if count <= examples}
    for skill in skills:
        for style in suite.text_prompts(skill):
            styles.setdefault(style, []).append(skill)
    return {
        style: Arm.model_validate(
            {"prompt": style, "measure": measure}
            | ({} if len(takers) == len(skills) else {"skills": takers})
        )
        for style, takers in styles.items()
    }


def choose(tried: Run, suite: Suite) -> dict[str, str]:
    """Each skill's style: the best on average over its group, such as the atomic skills."""
    if tried.info.items.splits != ("validation",):
        raise InputError("the best prompt was not chosen on the validation split; run it again")
    means = {
        style: {
            skill: fmean(seen.value for seen in sample.values())
            for skill, sample in by_skill(tried.sample(style, tried.headline(style))).items()
        }
        for style in tried.info.arms
    }
    chosen: dict[str, str] = {}
    for group in _groups(suite, tried.info.items.skills):
        averages = {
            style: round(fmean(scores[skill] for skill in group), 9)
            for style, scores in means.items()
            if scores.keys() >= set(group)
        }
        chosen |= dict.fromkeys(group, max(averages, key=averages.__getitem__))
    return {skill: chosen[skill] for skill in tried.info.items.skills}


def _groups(suite: Suite, skills: Sequence[str]) -> list[list[str]]:
    group_of = {skill: name for name, members in suite.groups.items() for skill in members}
    groups: dict[str | None, list[str]] = {}
    for skill in skills:
        groups.setdefault(group_of.get(skill), []).append(skill)
    return list(groups.values())
