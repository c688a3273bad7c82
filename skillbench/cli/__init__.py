"""The `skillbench` command. Each subcommand imports torch only when it runs and needs it."""

import io
import logging
import sys
from collections.abc import Sequence

import typer

from skillbench.cli import (
    audit,
    board,
    code_studies,
    compare,
    concepts,
    data,
    directions,
    extract,
    judge,
    math_studies,
    report,
    score,
    submit,
    synthesize,
    train,
    try_prompt,
    verify,
)
from skillbench.cli.studies import study
from skillbench.tasks.inputs.errors import InputError

app = typer.Typer(
    help="A benchmark for steering language models with skill directions.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(study(audit.audit))
app.command()(data.data)
app.command()(score.score)
app.command()(judge.judge)
app.command()(extract.extract)
app.command()(train.train)
app.command()(synthesize.synthesize)
app.command("try")(try_prompt.try_prompt)
app.add_typer(directions.app, name="directions")

run = typer.Typer(help="Run a study, with its controls and intervals.", rich_markup_mode=None)
for command in (*math_studies.COMMANDS, *code_studies.COMMANDS):
    run.command()(study(command))
run.command()(concepts.concepts)
app.add_typer(run, name="run")
app.command()(report.report)
app.command()(code_studies.rejudge)
app.command()(compare.compare)
app.command()(submit.submit)
app.command()(verify.verify)
app.command()(board.board)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit 0 is success, 1 a failed check, and 2 bad input, which gets one line."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # reports have Γ and −, whatever the locale
    try:
        context = {"prog_name": "skillbench", "obj": arguments, "standalone_mode": False}
        return int(app(arguments or ["--help"], **context) or 0)
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    print(f"error: {' '.join(message.splitlines())}", file=sys.stderr)
    return 2
