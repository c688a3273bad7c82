"""`skillbench board`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from skillbench.cli import options
from skillbench.tasks.inputs.errors import InputError


def board(
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="SITE", help="Write the site here, and print no tables."),
    ] = None,
    submissions: Annotated[
        Path, Option(help="The folder that holds a folder for each entry.")
    ] = Path("leaderboard/submissions"),
    marks: Annotated[
        Path | None,
        Option(help="The folder of maintainers' marks.  [default: marks, beside the entries]"),
    ] = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Processes that verify entries.  [default: by cores]")
    ] = None,
    repository: Annotated[
        str | None,
        Option(metavar="URL", help="The web address of the repository, to which the site links."),
    ] = None,
    format: options.Format = "text",
    as_json: options.Json = False,
) -> None:
    """Print the leaderboard, or write it as a static site. It needs no model."""
    from skillbench.leaderboard.board import build, report
    from skillbench.leaderboard.reports.escapes import one_line
    from skillbench.leaderboard.reports.tables import find_format
    from skillbench.leaderboard.site import check_folder, check_repository, write_site

    render = find_format("json" if as_json else format)
    for option, folder in {"--submissions": submissions, "--marks": marks}.items():
        if folder and not folder.is_dir():
            raise InputError(f"there is no folder {folder}; run this in a clone, or give {option}")
    if output:
        check_folder(output)
        check_repository(repository)
    elif repository:
        print("warning: only the site links to --repository; add -o SITE", file=sys.stderr)
    if (output and (as_json or format != "text")) or (as_json and format not in ("text", "json")):
        winner = "--output writes the site" if output else "--json prints JSON"
        print(f"warning: {winner}, so another format has no effect", file=sys.stderr)
    leaderboard = build(submissions, marks or submissions.absolute().parent / "marks", jobs=jobs)
    for name, cause in leaderboard.refused.items():
        print(one_line(f"warning: {name} is left out: {cause}"), file=sys.stderr)
    if output:
        write_site(leaderboard, output, repository=repository)
        print(output / "index.html")
    else:
        print(render(report(leaderboard)), end="")
