"""The leaderboard never runs an author's code, so it takes only built-in suites and operations."""

from skillbench.defaults import OPERATIONS
from skillbench.leaderboard.runs.controls import LORA
from skillbench.leaderboard.runs.records import RunInfo
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import SUITES


def check_built_in(info: RunInfo) -> None:
    """Raise for a run that needs its author's code or data."""
    if info.items.source or info.items.suite not in SUITES:
        raise InputError(
            f"it ran on a task of its own ({info.items.source or info.items.suite}), and only the "
            "built-in suites have boards; leave it out"
        )
    if kinds := {arm.external for arm in info.arms.values()} - {None, LORA}:
        raise InputError(
            f"it steers with a {kinds.pop()}, which no maintainer can run again; "
            "only directions with a built-in operation are ranked"
        )


def check_operation(operation: str | None) -> None:
    if operation not in (None, *OPERATIONS):
        raise InputError(
            f"{operation!r:.70} is another package's operation, whose code the leaderboard never "
            f"runs; it ranks {', '.join(OPERATIONS)}"
        )
