"""The validation run that chose an entry's best prompt, and the check of that choice."""

from collections.abc import Iterable

from skillbench.leaderboard.runs import best_prompt
from skillbench.leaderboard.runs.controls import BEST
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import RunInfo, first_difference
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import SUITES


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
