"""`skillbench report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillbench.cli import options
from skillbench.tasks.inputs.errors import InputError


def report(
    run: Annotated[
        Path,
        Argument(help="A run folder, lm-eval's output with its samples, an audit or an entry."),
    ],
    format: options.Format = "text",
    as_json: options.Json = False,
    max_drift: options.MaxDrift = None,
) -> None:
    """Print a saved run's report, or the audit of a folder of runs. It needs no model."""
    from skillbench.leaderboard.reports.audit import audit_of
    from skillbench.leaderboard.runs.folder import Run, run_folders
    from skillbench.leaderboard.runs.lm_eval_output import open_run
    from skillbench.studies import find_study

    format, folders = "json" if as_json else format, run_folders(run.expanduser())
    if folders and folders != [run.expanduser()]:
        print(audit_of(list(map(Run.load, folders)), max_drift=max_drift).render(format), end="")
        return
    if max_drift is not None:
        raise InputError(
            "--max-drift is for an audit or an entry, and this is one run; leave it out"
        )
    opened = open_run(run)
    print(find_study(opened.info.study).report(opened).render(format), end="")
