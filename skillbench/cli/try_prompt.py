"""`skillbench try`."""

import json
import shutil
import sys
import textwrap
from dataclasses import replace
from itertools import zip_longest
from typing import Annotated

from typer import Argument, Option

from skillbench.cli import options
from skillbench.defaults import DEFAULT_MODEL
from skillbench.leaderboard.reports.escapes import printable
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.protocols import find_protocol


def try_prompt(
    prompt: Annotated[str, Argument(help="The user's message.")],
    select: Annotated[
        str | None,
        Option(
            help="A direction's name, or an expression such as 'a - b'.  [default: the only one]"
        ),
    ] = None,
    model: options.Model = DEFAULT_MODEL,
    directions: options.Directions = "default",
    alpha: options.Alpha = None,
    scale: options.Scale = None,
    layers: options.Layers = None,
    positions: options.Positions = None,
    protocol: options.Protocol = "lite",
    max_new_tokens: Annotated[
        int | None, Option(min=1, help="The token budget.  [default: the protocol's]")
    ] = None,
    revision: options.Revision = "main",
    dtype: options.Dtype = "auto",
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
    as_json: options.Json = False,
) -> None:
    """Show the base and the steered response side by side.

    A steering option that is left out takes the file's recommendation.
    """
    from skillbench.engine import open_engine
    from skillbench.engine.prompts import protocol_request
    from skillbench.exchange import open_directions
    from skillbench.interventions.selection import Selector
    from skillbench.interventions.settings import Settings
    from skillbench.models.spec import ModelSpec

    rules = find_protocol(protocol)
    rules = replace(rules, max_new_tokens=max_new_tokens or rules.max_new_tokens)
    settings = Settings.parse(alpha=alpha, scale=scale, layers=layers, positions=positions)
    opened = open_directions(directions, model, revision=revision, layers=layers)
    if select is None:
        select, *others = opened
        if others:
            raise InputError(
                f"there are {len(opened)} directions; choose one, such as --select {select}"
            )
    selector = Selector(opened, select, settings)
    arms = (None, selector.steering({}))
    engine = open_engine(ModelSpec(model, revision, dtype, device, device_map))
    selector.check(engine.model)
    base, steered = engine.generate(
        [protocol_request(engine.tokenizer, prompt, rules, steering) for steering in arms]
    )
    if as_json:
        result = {"base": base.text, "steered": steered.text, "steering": selector.describe()}
        print(json.dumps(result, indent=2))
    else:
        print(_side_by_side({"base": base.text, f"steered: {select}": steered.text}))
    if base.tokens == steered.tokens:
        used = selector.settings_used()
        stronger = (
            f"an --alpha above {abs(used['alpha']):g}"
            if used["scale"] == "residual"
            else "--scale residual --alpha 0.05"
        )
        print(f"The two are the same. For a stronger push, try {stronger}.", file=sys.stderr)


def _side_by_side(texts: dict[str, str]) -> str:
    width = max(20, (shutil.get_terminal_size().columns - 3) // 2)
    columns = [
        [
            piece
            for line in printable(f"{title}\n{'-' * width}\n{text}").splitlines()
            for piece in textwrap.wrap(line, width) or [""]
        ]
        for title, text in texts.items()
    ]
    lines = zip_longest(*columns, fillvalue="")
    return "\n".join(f"{left:{width}} | {right}".rstrip() for left, right in lines)
