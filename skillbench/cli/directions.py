"""`skillbench directions`."""

import json
import logging
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

from skillbench.cli import options
from skillbench.leaderboard.reports.escapes import printable
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.nouns import counted

if TYPE_CHECKING:
    from skillbench.interventions.direction_set import DirectionSet

logger = logging.getLogger(__name__)

app = typer.Typer(help="Inspect, combine and convert direction files.", rich_markup_mode=None)

_COMBINED = "combined"

File = Annotated[
    str,
    Argument(help="A direction file, hf://owner/repo/path, or a shipped set: default or trained."),
]
MadeFor = Annotated[
    str | None,
    Option(help="The model that the directions are for. Only its config is read."),
]
Format = Annotated[
    str | None,
    Option(
        help="gguf (llama.cpp, repeng, EasySteer), lm-eval, steering-vectors, caa, "
        "persona-vectors, aisteer360, refusal-direction (import only), or plain arrays: pt, npy, "
        "npz, safetensors.  [default: by the file]"
    ),
]


@app.command()
def show(file: File = "default", model: MadeFor = None, as_json: options.Json = False) -> None:
    """Print how a file was made, and its directions."""
    from tabulate import tabulate

    from skillbench.models.blocks import format_layers

    directions = _open(file, model)
    header = directions.metadata.model_dump(exclude_none=True)
    header |= {"shape": [directions.depth, directions.width], "sha256": directions.sha256}
    rows = [
        {
            "name": name,
            "blocks": format_layers(direction.blocks),
            "length": direction.vectors.norm(dim=1).sum().item() / max(1, len(direction.blocks)),
            **direction.recommended.complete().model_dump(),
        }
        for name, direction in directions.items()
    ]
    if as_json:
        print(json.dumps(header | {"directions": rows}, indent=2))
        return
    if norms := header.get("residual_norms"):
        header["residual_norms"] = f"{min(norms):.4g} to {max(norms):.4g}"
    header.pop("tuned", None)  # the rows hold each direction's settings
    facts = [(key, value) for key, value in header.items() if value not in ({}, None)]
    print(printable(tabulate(facts, tablefmt="plain", disable_numparse=True)), end="\n\n")
    print(printable(tabulate(rows, headers="keys", floatfmt=".4g", disable_numparse=[0, 1, 5])))


@app.command()
def combine(
    context: Context,
    file: File,
    expressions: Annotated[
        list[str],
        Argument(
            metavar="[NAME=]EXPRESSION...", help="Such as 'mix=a - b + 0.5*c' or 'unit(a + b)'."
        ),
    ],
    output: options.Output,
    name: Annotated[str, Option(help="The name of an expression that has none.")] = _COMBINED,
    model: MadeFor = None,
) -> None:
    """Write the file's directions plus weighted sums of them."""
    from skillbench.interventions.direction_set import DirectionSet

    directions = _open(file, model)
    metadata = directions.metadata
    history = filter(None, [metadata.command, shlex.join(["skillbench", *context.obj])])
    if name != _COMBINED and all("=" in argument for argument in expressions):
        logger.warning("Every expression has a name of its own, so --name is not used.")
    for argument in expressions:
        label, _, expression = argument.rpartition("=")
        label = label.strip() or name
        if not label.isidentifier() or label in directions:
            raise InputError(
                f"{label!r} is taken or is not a name; write NAME=EXPRESSION with a new one"
            )
        made = {label: directions.combine(expression.strip())}
        directions = DirectionSet({**directions, **made}, metadata)
    metadata = metadata.model_copy(update={"command": " && ".join(history)})
    DirectionSet(directions, metadata).save(output)
    print(f"Wrote {counted(len(directions), 'direction')} to {output}", file=sys.stderr)


@app.command("import")
def import_(
    context: Context,
    files: Annotated[
        list[str],
        Argument(
            metavar="[NAME=]FILE...",
            help="Other tools' files or Hub addresses. Files of one name are joined by block.",
        ),
    ],
    output: options.Output,
    model: MadeFor = None,
    revision: options.Revision = "main",
    depth: Annotated[
        int | None, Option(min=1, help="The model's number of blocks, in place of --model.")
    ] = None,
    format: Format = None,
    layers: Annotated[
        str | None,
        Option(help="The blocks to steer, which a lone vector needs.  [default: the file's]"),
    ] = None,
    name: Annotated[
        str | None, Option(help="The direction's name, such as the skill that it is for.")
    ] = None,
) -> None:
    """Write other tools' vectors as a direction file that steers as those tools do."""
    from skillbench.exchange.imports import Given, import_files
    from skillbench.exchange.outline import outline_of
    from skillbench.exchange.sources import locate
    from skillbench.interventions.direction_set import DirectionSet

    if name is not None and not name.isidentifier():
        raise InputError(f"{name!r} is not a name; use letters, digits and underscores")
    located = [(label or name, locate(file)) for label, file in map(_split_name, files)]
    if name and all(label != name for label, _ in located):
        logger.warning("Every file has a name of its own, so --name is not used.")
    if model is None and revision != "main":
        logger.warning("There is no --model, so --revision is not used.")
    _keep_inputs(output, (path for _, path in located))
    outline = None if model is None else outline_of(model, revision)
    directions = import_files(located, Given(outline, format, depth, layers))
    command = shlex.join(["skillbench", *context.obj])
    metadata = directions.metadata.model_copy(update={"command": command})
    DirectionSet(directions, metadata).save(output)
    for label, direction in directions.items():
        settings = " ".join(f"{k}={v}" for k, v in direction.recommended.stated().items())
        print(printable(f"Wrote {label} to {output}: {settings}"), file=sys.stderr)


@app.command()
def export(
    file: File,
    output: Annotated[
        Path, Option("--output", "-o", help="The file to write, or a folder for caa.")
    ],
    format: Format = None,
    select: Annotated[
        str | None,
        Option(help="A direction's name, or an expression such as 'a - b'.  [default: all]"),
    ] = None,
    model: MadeFor = None,
    alpha: options.Alpha = None,
    scale: options.Scale = None,
    layers: options.Layers = None,
    positions: options.Positions = None,
    operation: options.Operation = None,
) -> None:
    """Write a file that steers in another tool, at strength 1, as these settings do here.

    A steering option that is left out takes the file's recommendation.
    """
    from skillbench.exchange import export_directions, open_directions

    directions = open_directions(file, model, layers=layers)
    _keep_inputs(output, [Path(file).expanduser()])
    written = export_directions(
        directions,
        output,
        format,
        select=select,
        model=model,
        alpha=alpha,
        scale=scale,
        layers=layers,
        positions=positions,
        operation=operation,
    )
    for path in written:
        print(f"Wrote {path}", file=sys.stderr)


def _open(file: str, model: str | None) -> "DirectionSet":
    from skillbench.exchange import open_directions
    from skillbench.exchange.sources import is_skillbench_file, locate

    directions = open_directions(file, model)
    if model not in (None, directions.metadata.model) and is_skillbench_file(locate(file)):
        logger.warning("%s is a SkillBench file, so --model is not used.", file)
    return directions


def _split_name(argument: str) -> tuple[str | None, str]:
    """A path that exists stays whole, even one such as `layer=3/vector.pt`."""
    label, sign, file = argument.partition("=")
    named = sign and label.isidentifier() and not Path(argument).exists()
    return (label, file) if named else (None, argument)


def _keep_inputs(output: Path, inputs: Iterable[Path]) -> None:
    if output.expanduser().resolve() in {path.resolve() for path in inputs}:
        raise InputError(f"{output} is also the input, which would be lost; name another output")
