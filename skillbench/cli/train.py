"""`skillbench train`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from skillbench.cli import options
from skillbench.defaults import DEFAULT_MODEL
from skillbench.tasks.errors import InputError, unknown
from skillbench.tasks.files import check_writable


def train(
    context: Context,
    output: Annotated[
        Path, Option("--output", "-o", help="The folder to write. The same command resumes it.")
    ],
    model: options.Model = DEFAULT_MODEL,
    method: Annotated[str, Option(help="likelihood.")] = "likelihood",
    skills: options.Skills = None,
    limit: Annotated[int, Option(min=1, help="Training examples for each skill.")] = 128,
    steps: Annotated[int, Option(min=1, help="Steps for each skill.")] = 32,
    batch_size: Annotated[int, Option(min=1, help="Examples in a step.")] = 16,
    learning_rate: Annotated[float, Option(help="The first step's size.")] = 0.3,
    alpha: Annotated[float, Option(help="The strength, as a share of the residual norm.")] = 0.05,
    layers: options.Layers = "50%",
    revision: options.Revision = "main",
    dtype: options.Dtype = "auto",
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
) -> None:
    """Train a direction for each skill, with the model frozen.

    It reads the training split, and writes OUTPUT/directions.safetensors.
    """
    names = options.listed(skills)
    if method != "likelihood":
        raise unknown("method", method, ["likelihood"])
    check_writable(path := output.expanduser() / "directions.safetensors")

    from skillbench.directions import DirectionSet
    from skillbench.engine import open_engine
    from skillbench.leaderboard.records import first_difference
    from skillbench.models import ModelSpec
    from skillbench.tasks.math import VERSION
    from skillbench.training import likelihood

    recipe = likelihood.Recipe(steps, batch_size, learning_rate, alpha, layers or "50%")
    groups = likelihood.math_examples(names, limit)
    engine = open_engine(ModelSpec(model, revision, dtype, device, device_map))
    metadata = likelihood.describe(engine, groups, recipe, f"skillset_math v{VERSION}", revision)
    metadata = metadata.model_copy(update={"command": shlex.join(["skillbench", *context.obj])})
    done = DirectionSet.load(path) if path.exists() else None
    if done:
        incidental = {"command", "residual_norms"}
        headers = (header.model_dump(exclude=incidental) for header in (metadata, done.metadata))
        if found := first_difference(*headers):
            raise InputError(f"{path} was trained differently ({found}); name another folder")
        metadata = done.metadata
    for directions in likelihood.train(engine, groups, recipe, metadata, done):
        directions.save(path)
    print(f"Wrote {len(groups)} directions to {path}", file=sys.stderr)
