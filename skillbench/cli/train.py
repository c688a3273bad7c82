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
from skillbench.training.recipe import RECIPES


def train(
    context: Context,
    output: Annotated[
        Path, Option("--output", "-o", help="The folder to write. The same command resumes it.")
    ],
    model: options.Model = DEFAULT_MODEL,
    method: Annotated[str, Option(help=f"One of {', '.join(METHODS)}.")] = "likelihood",
    recipe: Annotated[
        str | None,
        Option(help=f"Named settings, which other options override: {', '.join(RECIPES)}."),
    ] = None,
    suite: Annotated[
        str | None, Option(help="The suite whose training items are learnt.  [default: math]")
    ] = None,
    data: Annotated[
        Path | None,
        Option(
            help="A file of questions and answers, or of labelled chats. For reps, a folder that "
            "synthesize wrote.  [default: the built-in training data]"
        ),
    ] = None,
    columns: options.Columns = None,
    skills: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="The suite's skills, code pairs for reps, or the data's labels.  [default: all]",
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
            help="For likelihood and joint: the strength, as a share of the residual norm.  "
            "[default: 0.04]"
        ),
    ] = None,
    seed: Annotated[int | None, Option(help="For reps: the examples' order and strengths.")] = None,
    rank: Annotated[
        int | None, Option(min=1, help="For reft: the rank of each block's edit.  [default: 4]")
    ] = None,
    layers: Annotated[
        str | None,
        Option(
            help="The last share of blocks, a range (14-27), one block, or all.  "
            "[default: 50%; for reps, the middle block]"
        ),
    ] = None,
    positions: options.Positions = None,
    drift_penalty: Annotated[
        float | None,
        Option(help="The weight in the loss of the drift on unrelated text.  [default: 0]"),
    ] = None,
    own_responses: Annotated[
        bool,
        Option("--own-responses", help="Learn the model's own right responses, where it has any."),
    ] = False,
    revision: options.Revision = "main",
    dtype: options.Dtype = "auto",
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
) -> None:
    """Train directions on the training split, with the model frozen.

    reps writes OUTPUT/PAIR/step-NNN.safetensors for every step, and the other methods write
    OUTPUT/directions.safetensors. The files record the settings, defaults included.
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
            "rank": rank,
            "layers": layers,
            "positions": positions,
            "drift_penalty": drift_penalty,
            "own_responses": own_responses or None,
        },
        recipe_name=recipe,
        suite=suite,
        columns=columns,
        command=shlex.join(["skillbench", *context.obj]),
    )
    written = import_module(f"skillbench.training.{METHODS[method]}").run(job)
    print(f"Wrote {written}", file=sys.stderr)
