"""`skillbench report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillbench.cli import options


def report(
    run: Annotated[
        Path,
        Argument(help="A run folder, lm-eval's output with its samples, an audit or an entry."),
    ],
    format: options.Format = "text",
    as_json: options.Json = False,
) -> None:
    """Print a saved run's report, or the audit of a folder of runs. It needs no model."""
    from skillbench.leaderboard.reports.audit import audit_of
    from skillbench.leaderboard.runs.folder import Run, run_folders
    from skillbench.leaderboard.runs.lm_eval_output import open_run
    from skillbench.studies import find_study

    format, folders = "json" if as_json else format, run_folders(run.expanduser())
    if folders and folders != [run.expanduser()]:
        print(audit_of(list(map(Run.load, folders))).render(format), end="")
        return
    opened = open_run(run)
    print(find_study(opened.info.study).report(opened).render(format), end="")
