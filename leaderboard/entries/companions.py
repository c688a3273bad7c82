"""The runs that complete a ranked run's audit: its choice of a prompt, further items, and drift."""

from collections.abc import Iterable

from skillbench.leaderboard.runs import best_prompt
from skillbench.leaderboard.runs.controls import BEST
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import RunInfo, first_difference
from skillbench.leaderboard.runs.studies import STUDIES, drift_arm
from skillbench.tasks.inputs.errors import InputError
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
            and info.items.skills == audited_skills(ranked).get(info.study)
        ):
            chosen.setdefault(info.study, run)
    return chosen


def prompt_choice(info: RunInfo, runs: Iterable[Run]) -> Run | None:
    """The validation run that chose this run's best prompt, if it takes one."""
    if not any(arm.prompt == BEST for arm in info.arms.values()):
        return None
    items = best_prompt.validation_items(info.items)
    wanted = (
        best_prompt.PART,
        info.setup,
        items,
        best_prompt.candidates(SUITES[items.suite], items.skills),
    )
    for run in runs:
        if (run.info.study, run.info.setup, run.info.items, run.info.arms) == wanted:
            return run
    raise InputError(
        f"the {info.study} run lacks the validation run that chose its best prompt; "
        "submit its whole folder"
    )


def check_choice(info: RunInfo, validation: Run) -> None:
    """`validation` must have been scored again, or an entry could claim that a weak prompt won."""
    chosen = best_prompt.choose(validation, SUITES[info.items.suite])
    for name, arm in info.arms.items():
        if arm.prompt == BEST and (difference := first_difference(arm.prompts or {}, chosen)):
            raise InputError(
                f"the arm {name} of {info.study} does not have the prompt that validation "
                f"chooses ({difference}); run it again"
            )
