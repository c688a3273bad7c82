"""The runs that an entry still needs: a plan for each, and the run that it completes, if any."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.settings import Settings
from skillbench.leaderboard.board.tracks import TRACKS
from skillbench.leaderboard.entries.built_ins import check_built_in, check_operation
from skillbench.leaderboard.entries.claims import executed_metrics
from skillbench.leaderboard.entries.entry import within
from skillbench.leaderboard.entries.items import check_complete
from skillbench.leaderboard.entries.origins import directions_used
from skillbench.leaderboard.entries.rules import RANKED, check_ranked
from skillbench.leaderboard.runs.companions import SIDE_EFFECTS, audited_skills, companions
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import RunInfo
from skillbench.studies import side_effects
from skillbench.studies.audit import with_audit_arms
from skillbench.studies.plan import Choices, Plan
from skillbench.studies.runner import Experiment
from skillbench.submission.loans import loans
from skillbench.submission.stored_runs import plan_of, setup_difference
from skillbench.tasks.inputs.errors import InputError, unknown

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PendingRun:
    experiment: Experiment
    begun: Run | None = None
    """The run that it completes, whose setup and records it keeps."""


def from_scratch(
    choices: Choices, studies: Collection[str] | None = None, *, audit: bool = True
) -> list[PendingRun]:
    """The named studies, or else each one that the directions and the chosen skills allow."""
    pending, causes = [], []
    for study in dict.fromkeys(studies or RANKED):
        if study not in RANKED:
            raise unknown("study", study, RANKED)
        try:
            pending.append(PendingRun(_experiment(_new_plan(study, choices), audit)))
        except InputError as error:
            if studies:
                raise InputError(f"{study}: {error}") from None
            causes.append(f"{study}: {error}")
    if not pending:
        raise InputError(f"there is nothing to run ({causes[0]})")
    for cause in causes:
        logger.warning("Leaving out %s", cause)
    entered = {skill for run in pending for skill in run.experiment.plan.items.skills}
    if idle := [skill for skill in choices.skills or () if skill not in entered]:
        logger.warning("Leaving out %s, which no study that is run has.", ", ".join(idle))
    return pending


def from_runs(
    runs: Sequence[Run], directions: DirectionSet, *, audit: bool = True
) -> tuple[list[Run], list[PendingRun]]:
    """The runs that go in as they are, and those that lack an arm.

    lm-eval runs one arm at a time. Each of its steered runs begins a run of a study, and the
    others only lend their responses.
    """
    ready, pending = [], []
    for run in (run for run in runs if not _only_lends(run)):
        with within(f"the {run.info.study} run"):
            check_built_in(run.info)
            check_complete(run)
            if (study := _board_of(run.info)) is None:
                ready.append(run)
                continue
            info = _with_needed_arms(run.info, study)
            check_ranked(info, directions.sha256)
            plan = replace(plan_of(info, directions), execute=bool(executed_metrics(run)))
            experiment = _experiment(plan, audit)
            if (study, experiment.plan.arms) == (run.info.study, run.info.arms):
                ready.append(run)
            else:
                pending.append(PendingRun(experiment, run))
    for lender in filter(_only_lends, runs):
        _check_used(lender, [run.begun.info for run in pending if run.begun])
    return ready, pending


def missing_companions(
    ranked: RunInfo, runs: Sequence[Run], directions: DirectionSet
) -> list[Plan]:
    """The plans of the runs that a ranked run's audit needs, and that are not among `runs`."""
    plan, there = plan_of(ranked, directions), companions(ranked, runs)
    steered, items = ranked.arms[RANKED[ranked.study].arm], ranked.items
    limit = None if items.limit == plan.suite.limit(plan.protocol) else items.limit
    choices = Choices(directions, Settings.parse(**steered.settings), plan.protocol, limit=limit)
    plans = []
    for study, skills in audited_skills(ranked).items():
        if study == SIDE_EFFECTS:
            plans.append(side_effects.on_everyday_prompts(choices, skills, str(steered.select)))
        else:
            further = items.model_copy(update={"skills": skills, "splits": (study,)})
            plans.append(choices.standard_plan(study, steered.select, further))
    return [plan for plan in plans if plan.study not in there]


def _new_plan(study: str, choices: Choices) -> Plan:
    rules, suite = RANKED[study], choices.suite_for(study)
    among = rules.study.skills(suite)
    chosen = choices.skills or _covered(study, choices.directions) or among
    if not (skills := [skill for skill in among if skill in chosen]):
        raise InputError("none of the chosen skills is in it")
    plan = replace(choices, skills=skills).standard_plan(study).narrowed(rules.needed)
    for name in directions_used([plan], list(choices.directions)):
        check_operation(choices.settings.over(choices.directions[name].recommended).operation)
    execute = suite.execute is not None
    return replace(plan, execute=execute, notes={"executed": True} if execute else {})


def _experiment(plan: Plan, audit: bool) -> Experiment:
    return Experiment(with_audit_arms(plan, plan.arms) if audit else plan)


def _covered(study: str, directions: DirectionSet) -> tuple[str, ...]:
    """The skills of the study's widest board for which each has a direction, if there is one."""
    boards = [track.skills for track in TRACKS if track.study == study]
    return max((skills for skills in boards if set(skills) <= set(directions)), key=len, default=())


def _only_lends(run: Run) -> bool:
    return run.info.study == "lm_eval" and not run.info.directions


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
    resolved = {name: info.steering.get(rules.arm) for name in needed if name not in info.arms}
    added = {"study": study, "arms": needed | info.arms, "steering": resolved | info.steering}
    return info.model_copy(update=added)


def _check_used(lender: Run, borrowers: Sequence[RunInfo]) -> None:
    if not any(loans(lender, info) for info in borrowers):
        causes = (setup_difference(lender.info, info) for info in borrowers)
        cause = next(filter(None, causes), "none lacks its arm")
        raise InputError(
            f"the unsteered lm-eval run completes no steered one ({cause}); "
            "give it with a steered run of the same model and tasks, or leave it out"
        )
