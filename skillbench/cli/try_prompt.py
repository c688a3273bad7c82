"""`skillbench try`."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from skillbench.cli import options
from skillbench.cli.push import push_in_words
from skillbench.defaults import DEFAULT_MODEL
from skillbench.leaderboard.reports.escapes import printable
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.protocols import find_protocol

if TYPE_CHECKING:
    from skillbench.engine.requests import Response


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
    operation: options.Operation = None,
    protocol: options.Protocol = "lite",
    max_new_tokens: Annotated[
        int | None, Option(min=1, help="The token budget.  [default: the protocol's]")
    ] = None,
    revision: options.Revision = "main",
    dtype: options.Dtype = "auto",
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
    vllm: options.Vllm = None,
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
    settings = Settings.parse(
        alpha=alpha, scale=scale, layers=layers, positions=positions, operation=operation
    )
    opened = open_directions(directions, model, revision=revision, layers=layers)
    if select is None:
        select, *others = opened
        if others:
            raise InputError(
                f"there are {len(opened)} directions; choose one, such as --select {select}"
            )
    selector = Selector(opened, select, settings)
    steering: Any = selector.steering({})
    engine = open_engine(ModelSpec(model, revision, dtype, device, device_map), vllm=vllm)
    selector.check(engine.description)
    requests = [protocol_request(engine.tokenizer, prompt, rules, arm) for arm in (None, steering)]
    base, steered = engine.generate(requests)
    has_norms = steering.residual_norms is not None
    if not has_norms:  # another tool's file has none, so the prompt's own are taken
        ((_, state),) = engine.stream_states([requests[0].prompt])
        steering = replace(steering, residual_norms=state.norm(dim=-1).tolist())
    if as_json:
        texts = {"base": base.text, "steered": steered.text}
        facts = {"residual_share": steering.residual_share, "looped": steered.ending == "looped"}
        print(json.dumps(texts | {"steering": selector.describe()} | facts, indent=2))
    else:
        print(_side_by_side({"base": base.text, f"steered: {select}": steered.text}))
    remarks = _remarks(base, steered, selector.settings_used(), has_norms=has_norms)
    print(f"Steering pushes by {push_in_words([steering])}.", *remarks, file=sys.stderr)


def _remarks(
    base: "Response", steered: "Response", used: Mapping[str, Any], *, has_norms: bool
) -> Iterator[str]:
    from skillbench.interventions.settings import has_scale

    alpha = f"{abs(used['alpha']):g}"
    if steered.ending == "looped" and base.ending != "looped":
        yield f"It made the response loop. Try an --alpha below {alpha}, or fewer --layers."
    if base.tokens == steered.tokens:
        can_rescale = has_norms and used["scale"] != "residual" and has_scale(used.get("operation"))
        stronger = "--scale residual --alpha 0.05" if can_rescale else f"an --alpha above {alpha}"
        yield f"The two are the same. For a stronger push, try {stronger}."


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
