"""`skillbench train`."""

import shlex
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from skillbench.cli import options
from skillbench.defaults import DEFAULT_MODEL
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.training import METHODS


def train(
    context: Context,
    output: Annotated[
        Path, Option("--output", "-o", help="The folder to write. The same command resumes it.")
    ],
    model: options.Model = DEFAULT_MODEL,
    method: Annotated[str, Option(help=f"{' or '.join(METHODS)}.")] = "likelihood",
    data: Annotated[
        Path | None,
        Option(
            help="For likelihood, labelled chats in CSV or JSON Lines. For reps, a folder that "
            "synthesize wrote.  [default: the built-in training data]"
        ),
    ] = None,
    skills: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="Math skills for likelihood, code pairs for reps, or the data's labels.  "
            "[default: all]",
        ),
    ] = None,
    limit: Annotated[
        int | None, Option(min=1, help="Examples for each direction.  [default: 96; for reps, all]")
    ] = None,
    steps: Annotated[
        int | None, Option(min=1, help="Steps for each direction.  [default: 24; for reps, 200]")
    ] = None,
    batch_size: Annotated[
        int | None, Option(min=1, help="Examples in a step.  [default: 12; for reps, 6]")
    ] = None,
    learning_rate: Annotated[
        float | None, Option(help="The first step's size.  [default: 0.3; for reps, 0.04]")
    ] = None,
    alpha: Annotated[
        float | None,
        Option(
            help="For likelihood: the strength, as a share of the residual norm.  [default: 0.04]"
        ),
    ] = None,
    seed: Annotated[int | None, Option(help="For reps: the examples' order and strengths.")] = None,
    layers: options.Layers = None,
    revision: options.Revision = "main",
    dtype: options.Dtype = "auto",
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
) -> None:
    """Train directions on the training split, with the model frozen.

    likelihood writes OUTPUT/directions.safetensors, and reps OUTPUT/PAIR/step-NNN.safetensors for
    every step. An option that is left out takes the method's default, which the files record.
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    names = None if skills is None else options.split(skills)
    if names == []:
        raise InputError("--skills is empty; name at least one skill")

    from skillbench.models.spec import ModelSpec
    from skillbench.training.job import Job

    job = Job(
        output.expanduser(),
        ModelSpec(model, revision, dtype, device, device_map),
        skills=names,
        data=data and data.expanduser(),
        options={
            "limit": limit,
            "steps": steps,
            "batch_size": batch_size,
            "learning_rate": learning_rate,
            "alpha": alpha,
            "seed": seed,
            "layers": layers,
        },
        command=shlex.join(["skillbench", *context.obj]),
    )
    written = import_module(f"skillbench.training.{METHODS[method]}").run(job)
    print(f"Wrote {written}", file=sys.stderr)
