"""`skillbench data`."""

import json
from typing import Annotated

from typer import Argument, Option

from skillbench.cli import options
from skillbench.tasks.errors import unknown
from skillbench.tasks.protocols import find_protocol

SUITES = ["math"]


def data(
    suite: Annotated[str, Argument(help=f"One of: {', '.join(SUITES)}.")],
    split: Annotated[str, Option(help="train, validation or test.")] = "test",
    skills: options.Skills = None,
    limit: Annotated[int | None, Option(min=1, help="The first N items of each skill.")] = None,
    protocol: Annotated[
        str | None, Option(help="Only as many items as paper or lite evaluates.")
    ] = None,
    prompt: Annotated[
        str | None, Option(help="Add each item's prompt: base, txt_c or txt_cot.")
    ] = None,
    seed: Annotated[int, Option(help="0 is the benchmark; any other gives fresh items.")] = 0,
) -> None:
    """Print a suite's items as JSON Lines."""
    from skillbench.tasks import math

    if suite not in SUITES:
        raise unknown("suite", suite, SUITES)
    if protocol is not None:
        most = find_protocol(protocol).items_per_skill
        limit = min(limit or most, most)
    rows = [
        item.as_dict() | ({"prompt": math.prompt(item, prompt)} if prompt else {})
        for skill in options.listed(skills)
        for item in math.items(skill, split, limit=limit, seed=seed)
    ]
    for row in rows:
        print(json.dumps(row))
