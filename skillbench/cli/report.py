"""`skillbench report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillbench.cli import options


def report(
    run: Annotated[Path, Argument(help="A run folder, or lm-eval's output with its samples.")],
    format: options.Format = "text",
    as_json: options.Json = False,
) -> None:
    """Print a saved run's report. It needs no model."""
    from skillbench.leaderboard.runs.lm_eval_output import open_run
    from skillbench.studies import find_study

    found = open_run(run)
    print(find_study(found.info.study).report(found).render("json" if as_json else format), end="")
