"""`skillbench verify`."""

import logging
import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from skillbench.cli import options
from skillbench.defaults import DEFAULT_MODEL
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import check_writable
from skillbench.tasks.inputs.nouns import counted

if TYPE_CHECKING:
    from skillbench.leaderboard.entries import Entry
    from skillbench.submission.rerun import Rerun

logger = logging.getLogger(__name__)


def verify(
    folders: Annotated[list[Path], Argument(help="Folders that `skillbench submit` wrote.")],
    rerun: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Regenerate N responses of each run, measure N drifts again, run the code's "
            "tests, check the gain on fresh items, and mark the entry if it passes.",
        ),
    ] = None,
    fresh: Annotated[
        int | None,
        Option(min=1, help="Fresh items for each skill, up to 100.  [default: the run's number]"),
    ] = None,
    tolerance: Annotated[
        float | None,
        Option(
            min=0,
            max=0.5,
            help="The share of regenerated responses that may differ.  "
            "[default: 0.02 in float32, else 0.15]",
        ),
    ] = None,
    seed: Annotated[
        int | None, Option(min=1, help="Repeat the rerun that had this seed.  [default: a new one]")
    ] = None,
    marks: Annotated[Path, Option(help="The folder of marks.")] = Path("leaderboard/marks"),
    model: Annotated[
        str, Option(help="The entries' model. A rerun loads no model that you have not named.")
    ] = DEFAULT_MODEL,
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
    batch_size: options.BatchSize = None,
) -> None:
    """Check entries and score them again.

    Only --rerun needs a model. Exits with 1 if any entry fails.
    """
    from skillbench.leaderboard import entries
    from skillbench.leaderboard.entries.flags import flags_beside
    from skillbench.leaderboard.entries.neighbours import Neighbours

    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise InputError(f"{missing[0]} is not a folder; name one that `skillbench submit` wrote")
    how = None
    if rerun:
        from skillbench.models.spec import ModelSpec, choose_device
        from skillbench.submission.rerun import Rerun

        choose_device(device)
        check_writable(marks / "mark.json")
        how = Rerun(
            model=ModelSpec(model, device=device, device_map=device_map),
            size=rerun,
            seed=seed or 1 + secrets.randbelow(2**31),
            fresh=fresh,
            tolerance=tolerance,
            batch_size=batch_size,
        )
    elif (fresh, tolerance, seed) != (None, None, None):
        raise InputError("--fresh, --tolerance and --seed belong to a rerun; add --rerun N")
    elif (model, device, device_map, batch_size) != (DEFAULT_MODEL, "auto", None, None):
        logger.warning("Without --rerun no model is loaded, so its options have no effect.")
    if not (rerun or marks.is_dir() or marks == entries.MARKS):
        logger.warning("There is no folder %s, so no entry has a mark.", marks)

    failed = False
    neighbours = Neighbours(marks.absolute().parent / entries.SUBMISSIONS.name, marks)
    for folder in folders:
        try:
            entry = entries.verify(folder)
            _describe(entry, marks)
            for flag in flags_beside(entry, neighbours):
                _say(f"  flagged: {flag}")
            failed |= how is not None and not _rerun(entry, how, marks)
        except InputError as error:
            failed = True
            _say(f"FAILED: {error}")
    if failed:
        raise Exit(1)


def _describe(entry: "Entry", marks: Path) -> None:
    from skillbench.leaderboard.entries import RANKED, read_mark
    from skillbench.leaderboard.reports import findings

    standing = "self-reported until a rerun marks it"
    if mark := read_mark(entry, marks):
        standing = "marked" + (
            f", on a rerun of {counted(mark.rerun, 'response')}" if mark.rerun else ""
        )
    records = sum(len(run.records) for run in entry.runs)
    _say(f"ok: {entry.name}: {records:,} records scored again; {standing}")
    for run in entry.ranked:
        arm = RANKED[run.info.study].arm
        gain = findings.in_words(findings.gain(run, arm, "base"), "base")
        _say(f"  {findings.title(run)}: {arm} is {gain}")


def _rerun(entry: "Entry", how: "Rerun", marks: Path) -> bool:
    from skillbench.leaderboard.entries import write_mark
    from skillbench.submission.rerun import rerun

    checks, mark = rerun(entry, how)
    for check in checks:
        _say(f"  {check}")
    if mark is None:
        _say(f"FAILED: {entry.name}: the rerun with --seed {how.seed} gives it no mark")
        return False
    _say(f"ok: {entry.name}: marked in {write_mark(mark, marks)}")
    return True


def _say(line: str) -> None:
    """An author's text can neither begin a line of the log nor drive the terminal."""
    from skillbench.leaderboard.reports.escapes import printable

    print(printable(line.replace("\n", " ")), flush=True)
