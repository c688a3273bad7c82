"""The runs that an audit adds to the one on the test items: further items, and side effects."""

from collections.abc import Iterable

from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import RunInfo
from skillbench.leaderboard.runs.studies import STUDIES, drift_arm
from skillbench.tasks.suites import SUITES

SIDE_EFFECTS = "side-effects"
FURTHER_SPLITS = ("reworded", "harder")
"""Each is the name of a study too."""


def audited_skills(ranked: RunInfo) -> dict[str, tuple[str, ...]]:
    """The steered studies that an audit adds to a ranked run, with the skills that each has."""
    suite, skills = SUITES[ranked.items.suite], ranked.items.skills
    further = {
        split: tuple(skill for skill in skills if suite.docs(skill, split, 1, 0))
        for split in FURTHER_SPLITS
        if split in suite.splits
    }
    return {study: each for study, each in further.items() if each} | {SIDE_EFFECTS: skills}


def companions(ranked: RunInfo, runs: Iterable[Run]) -> dict[str, Run]:
    """By study, the first run that steers the same model in the same way, on all of the skills."""
    steered, chosen = ranked.arms[str(STUDIES[ranked.study].arm)], dict[str, Run]()
    for run in runs:
        info = run.info
        needed = {"base", "own", *[drift_arm("own")] * (info.study == SIDE_EFFECTS)}
        # Everyday prompts are asked under `lite` whatever the protocol, and have no judge.
        aside = {"protocol", "thinking", "judge"} if info.study == SIDE_EFFECTS else set()
        if (
            info.study in (*FURTHER_SPLITS, SIDE_EFFECTS)
            and needed <= info.arms.keys()
            and (info.arms["own"], info.directions) == (steered, ranked.directions)
            and info.setup.model_dump(exclude=aside) == ranked.setup.model_dump(exclude=aside)
            and _has_all_skills(info, ranked)
        ):
            chosen.setdefault(info.study, run)
    return chosen


def _has_all_skills(info: RunInfo, ranked: RunInfo) -> bool:
    if ranked.items.source:  # such a suite may be gone, and cannot say which skills have a split
        skills, tested = set(info.items.skills), set(ranked.items.skills)
        return skills == tested if info.study == SIDE_EFFECTS else skills <= tested
    return info.items.skills == audited_skills(ranked).get(info.study)
