"""`skillbench directions`."""

import json
import shlex
import sys
from typing import Annotated

import typer
from typer import Argument, Context, Option

from skillbench.cli import options
from skillbench.defaults import directions_path
from skillbench.leaderboard.escaping import printable
from skillbench.tasks.errors import InputError

app = typer.Typer(help="Inspect and combine direction files.", rich_markup_mode=None)

File = Annotated[str, Argument(help="A direction file, or default: the shipped set.")]


@app.command()
def show(file: File = "default", as_json: options.Json = False) -> None:
    """Print how a file was made, and its directions."""
    from tabulate import tabulate

    from skillbench.blocks import format_layers
    from skillbench.directions import DirectionSet

    directions = DirectionSet.load(directions_path(file))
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
    name: Annotated[str, Option(help="The name of an expression that has none.")] = "combined",
) -> None:
    """Write the file's directions plus weighted sums of them."""
    from skillbench.directions import DirectionSet

    directions = DirectionSet.load(directions_path(file))
    metadata = directions.metadata
    history = filter(None, [metadata.command, shlex.join(["skillbench", *context.obj])])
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
    print(f"Wrote {len(directions)} directions to {output}", file=sys.stderr)
