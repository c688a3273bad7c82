"""Setting a stored run up again."""

from dataclasses import replace

from skillbench.interventions.direction_set import DirectionSet
from skillbench.leaderboard.entries.rules import judged_by_llm
from skillbench.leaderboard.entries.writer import without_paths
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import RunInfo, first_difference
from skillbench.studies.judges import rejudged
from skillbench.studies.plan import Plan
from skillbench.tasks.protocols import find_protocol


def plan_of(info: RunInfo, directions: DirectionSet) -> Plan:
    protocol = find_protocol(info.setup.protocol)
    if info.setup.thinking is not None:
        protocol = replace(protocol, thinking=info.setup.thinking)
    steering = directions if info.directions else None
    return Plan(
        info.study,
        info.items,
        info.arms,
        protocol,
        steering,
        notes=info.notes,
        judge=info.setup.judge,
    )


def setup_difference(ours: RunInfo, theirs: RunInfo) -> str | None:
    """A local model counts by its folder's name, which is all that an entry keeps of it."""
    return first_difference(*(without_paths(info.setup.model_dump()) for info in (ours, theirs)))


def with_its_judge(run: Run) -> Run:
    """The run with new verdicts, if its judge is an LLM."""
    if not judged_by_llm(run.info):
        return run
    from skillbench.tasks.code.llm_judge import LlmJudge  # imports openai

    return rejudged(run, LlmJudge(str(run.info.setup.judge).removeprefix("llm:")))
