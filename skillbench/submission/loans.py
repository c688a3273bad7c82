"""Unsteered responses, which are the same in every run of a model and so are generated once."""

from collections.abc import Iterator

from skillbench.leaderboard.entries.neighbours import Neighbours
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm, Record, RunInfo
from skillbench.submission.stored_runs import setup_difference

Loans = dict[tuple[str, str], Record]
"""By item and by the style of its prompt."""


def is_shared(arm: Arm) -> bool:
    return not arm.steers and arm.user_prompt is None and arm.measure == "response"


def loans(lender: Run, info: RunInfo) -> Loans:
    """The lender's records that would be the same in the run that `info` describes."""
    choice = {"suite", "version", "seed"}
    ours, theirs = (run.items.model_dump(include=choice) for run in (info, lender.info))
    if ours != theirs or setup_difference(info, lender.info):
        return {}
    return {
        (record.item, arm.style(record.skill)): record
        for name, arm in lender.info.arms.items()
        if is_shared(arm)
        for record in lender.by_arm[name]
    }


def marked_lenders(info: RunInfo, neighbours: Neighbours) -> Iterator[Run]:
    """Only runs that a rerun checked lend, or one forgery would fail every entry after it."""

    def same_model(other: RunInfo) -> bool:
        """A local model has no revision, and many are saved under one name."""
        pinned = info.setup.revision is not None or info.weights == other.weights
        return pinned and not setup_difference(info, other)

    for entry in neighbours.marked(same_model):
        yield from (run for run in entry.checked if same_model(run.info))
