"""The runs that an entry still needs: a plan for each, and the records that it has already."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from skillbench.interventions.direction_set import DirectionSet
from skillbench.leaderboard.board.tracks import TRACKS
from skillbench.leaderboard.entries.claims import executed_metrics
from skillbench.leaderboard.entries.entry import within
from skillbench.leaderboard.entries.items import check_complete
from skillbench.leaderboard.entries.rules import RANKED, check_ranked
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Record, RunInfo
from skillbench.studies.plan import Choices
from skillbench.studies.runner import Experiment
from skillbench.submission.stored_runs import plan_of, setup_difference
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.suites import find_suite

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PendingRun:
    experiment: Experiment
    execute: bool = False
    """Whether its code is run in the sandbox, for the pass rate."""
    begun: RunInfo | None = None
    """The run that it completes, whose setup it must keep."""
    records: Sequence[Record] = ()


def from_scratch(choices: Choices, studies: Collection[str] | None = None) -> list[PendingRun]:
    """The named studies, or else each one that the directions and the chosen skills allow."""
    pending, causes = [], []
    for study in dict.fromkeys(studies or RANKED):
        if study not in RANKED:
            raise unknown("study", study, RANKED)
        try:
            pending.append(_new(study, choices))
        except InputError as error:
            if studies:
                raise InputError(f"{study}: {error}") from None
            causes.append(f"{study}: {error}")
    if not pending:
        raise InputError(f"there is nothing to run ({causes[0]})")
    for cause in causes:
        logger.warning("Leaving out %s", cause)
    entered = {skill for each in pending for skill in each.experiment.plan.items.skills}
    if idle := [skill for skill in choices.skills or () if skill not in entered]:
        logger.warning("Leaving out %s, which no study that is run has.", ", ".join(idle))
    return pending


def from_runs(runs: Sequence[Run], directions: DirectionSet) -> tuple[list[Run], list[PendingRun]]:
    """The runs that go in as they are, and those that lack an arm.

    lm-eval runs one arm at a time. Its steered runs each begin a run, and the others lend it
    their base and text arms.
    """
    lenders = [run for run in runs if run.info.study == "lm_eval" and not run.info.directions]
    ready, pending = [], []
    for run in (run for run in runs if not any(run is lender for lender in lenders)):
        with within(f"the {run.info.study} run"):
            check_complete(run)
            if (study := _board_of(run.info)) is None:
                ready.append(run)
                continue
            info = _with_needed_arms(run.info, study)
            check_ranked(info, directions.sha256)
            if info == run.info:
                ready.append(run)
                continue
            experiment = Experiment(plan_of(info, directions))
            lent = [record for lender in lenders for record in loan(lender, info)]
            execute = bool(executed_metrics(run))
            pending.append(PendingRun(experiment, execute, info, [*lent, *run.records]))
    for lender in lenders:
        _check_used(lender, [each.begun for each in pending if each.begun])
    return ready, pending


def loan(lender: Run, info: RunInfo) -> Iterator[Record]:
    """The records of base and text arms that would be the same in the run that `info` describes."""
    choice = {"suite", "version", "seed"}
    ours, theirs = (run.items.model_dump(include=choice) for run in (info, lender.info))
    if ours != theirs or setup_difference(info, lender.info):
        return
    for name, arm in lender.info.arms.items():
        if not arm.select and arm.model_copy(update={"skills": None}) == info.arms.get(name):
            yield from lender.by_arm[name]


def _new(study: str, choices: Choices) -> PendingRun:
    rules = RANKED[study]
    among = rules.skills
    chosen = choices.skills or _covered(study, choices.directions) or among
    if not (skills := [skill for skill in among if skill in chosen]):
        raise InputError("none of the chosen skills is in it")
    items = replace(choices, skills=skills).items(rules.suite)
    arms = rules.arms(choices.arm(rules.select).settings, names=rules.needed, items=items)
    plan = choices.plan(study, items, arms)
    return PendingRun(Experiment(plan), execute=find_suite(items.suite).execute is not None)


def _covered(study: str, directions: DirectionSet) -> tuple[str, ...]:
    """The skills of the study's widest board for which each has a direction, if there is one."""
    boards = [track.skills for track in TRACKS if track.study == study]
    return max((skills for skills in boards if set(skills) <= set(directions)), key=len, default=())


def _board_of(info: RunInfo) -> str | None:
    if info.study != "lm_eval":
        return info.study if info.study in RANKED else None
    for study, rules in RANKED.items():
        if info.items.suite in rules.study.suites and rules.arm in info.arms:
            return study
    raise InputError(
        f"no board ranks the arm {next(iter(info.arms))!r}; "
        "run the plain tasks with select=own, or the composite ones with select=composed"
    )


def _with_needed_arms(info: RunInfo, study: str) -> RunInfo:
    rules = RANKED[study]
    if rules.arm not in info.arms:
        raise InputError(f"it has no arm {rules.arm}, which is what its board ranks; run that")
    needed = rules.arms_beside(info, rules.needed)
    return info.model_copy(update={"study": study, "arms": needed | info.arms})


def _check_used(lender: Run, borrowers: Sequence[RunInfo]) -> None:
    if not any(any(loan(lender, info)) for info in borrowers):
        causes = (setup_difference(lender.info, info) for info in borrowers)
        cause = next(filter(None, causes), "none lacks its arm")
        raise InputError(
            f"the unsteered lm-eval run completes no steered one ({cause}); "
            "give it with a steered run of the same model and tasks, or leave it out"
        )
