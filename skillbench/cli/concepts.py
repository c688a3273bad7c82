"""`skillbench run concepts`."""

import logging
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from skillbench.cli import options
from skillbench.cli.extract import Data, Limit, Names
from skillbench.defaults import DEFAULT_MODEL
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import check_writable

logger = logging.getLogger(__name__)

_SWEEP_TOKENS, _SWEEP_ALPHA = 16, 0.1


def concepts(
    context: Context,
    output: Annotated[
        Path, Option("--output", "-o", help="The folder for the directions, report and plots.")
    ],
    data: Data = None,
    columns: options.Columns = None,
    model: options.Model = DEFAULT_MODEL,
    directions: Annotated[
        str | None,
        Option(help="Study this file, Hub address or default.  [default: extract by mean_diff]"),
    ] = None,
    skills: Names = None,
    limit: Limit = None,
    held_out: Annotated[
        int | None, Option(min=2, help="Validation texts for each skill or class.  [default: all]")
    ] = None,
    sweep_texts: Annotated[
        int, Option(min=0, help="Positives in the sweep, and as many negatives; 0 skips it.")
    ] = 24,
    sweep_tokens: Annotated[
        int, Option(min=1, help="The sweep steers and scores this many last tokens of a text.")
    ] = _SWEEP_TOKENS,
    sweep_alpha: Annotated[
        float, Option(help="The sweep's strength, as a share of the residual norm.")
    ] = _SWEEP_ALPHA,
    revision: options.Revision = "main",
    dtype: options.Dtype = "auto",
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
    batch_size: options.BatchSize = None,
    format: options.Format = "text",
    as_json: options.Json = False,
) -> None:
    """Find a direction for each class, and the block at which to steer with it.

    It learns from the training split and measures on the validation split. The folder's direction
    file holds the steering layers, for layers=auto.
    """
    from skillbench.leaderboard.reports.tables import find_format

    render = find_format("json" if as_json else format)
    if data is None and directions is None and skills is None:
        raise InputError("there is nothing to study; give --data, such as maze, or --directions")
    if sweep_texts == 1 or not 0 < sweep_alpha < float("inf"):
        raise InputError("the sweep needs at least two texts and a strength above 0")
    if not sweep_texts and (sweep_tokens, sweep_alpha) != (_SWEEP_TOKENS, _SWEEP_ALPHA):
        logger.warning("--sweep-texts 0 skips the sweep, so its other options are not used.")
    if as_json and format not in ("text", "json"):
        logger.warning("--json is given, so --format %s is not used.", format)
    check_writable((output := output.expanduser()) / "report.md")

    from skillbench.concepts.folder import DIRECTIONS, write_folder
    from skillbench.concepts.report import report
    from skillbench.concepts.study import find_splits, study
    from skillbench.concepts.sweep import SweepSettings
    from skillbench.engine import open_engine
    from skillbench.exchange import open_directions
    from skillbench.extraction.skills import extract_from
    from skillbench.models.spec import ModelSpec

    studied = None if directions is None else open_directions(directions, model, revision=revision)
    names = None if skills is None else options.split(skills)
    train, validation = find_splits(
        data, names, studied, limit=limit, held_out=held_out, columns=columns
    )
    spec = ModelSpec(model, revision, dtype, device, device_map)
    engine, cache = open_engine(spec, batch_size=batch_size), output / f"{DIRECTIONS}.partial"
    if studied is None:
        command = shlex.join(["skillbench", *context.obj])
        studied = extract_from(
            engine, train, "mean_diff", revision=revision, cache=cache, command=command
        )
    settings = SweepSettings(sweep_texts, sweep_tokens, sweep_alpha) if sweep_texts else None
    findings = study(engine, studied, train, validation, settings)
    write_folder(findings, output)
    shutil.rmtree(cache, ignore_errors=True)
    print(render(report(findings, brief=not as_json and format == "text")), end="")
    print(f"Wrote {DIRECTIONS}, report.md, report.json and plots to {output}", file=sys.stderr)
