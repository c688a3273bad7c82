"""`skillbench data`."""

import json
import sys
from typing import Annotated, Any

from typer import Argument, Option

from skillbench.cli import options
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.protocols import find_protocol


def data(
    suite: Annotated[str, Argument(help="A suite, such as math, code or transfer; or maze.")],
    split: Annotated[
        str, Option(help="train, validation or test; for math also reworded, harder or fresh.")
    ] = "test",
    skills: options.Skills = None,
    limit: Annotated[
        int | None, Option(min=1, help="The first N items of each skill or class.")
    ] = None,
    protocol: Annotated[
        str | None, Option(help="Only as many items as paper or lite evaluates.")
    ] = None,
    prompt: Annotated[
        str | None,
        Option(help="Add each item's prompt: base, txt_c, txt_cot, named, or N_shot as in 8_shot."),
    ] = None,
    seed: Annotated[int, Option(help="0 is the benchmark; any other gives other math items.")] = 0,
) -> None:
    """Print a suite's items as JSON Lines."""
    from skillbench.tasks import maze

    if suite != "maze":
        rows = _docs(suite, split, skills, limit, protocol, prompt, seed)
    elif skills or protocol or prompt or seed:
        raise InputError("the maze has no skills, protocols, prompts or seeds; leave them out")
    else:
        rows = [trajectory.as_dict() for trajectory in maze.trajectories(split, limit=limit)]
    for row in rows:
        print(json.dumps(row))


def _docs(
    name: str,
    split: str,
    skills: str | None,
    limit: int | None,
    protocol: str | None,
    style: str | None,
    seed: int,
) -> list[dict[str, Any]]:
    from skillbench.tasks.suites import find_suite, skill_names

    suite = find_suite(name)
    if split not in suite.splits:
        raise unknown("split", split, suite.splits)
    if seed and not suite.seeded:
        raise InputError(f"the items of {name} are fixed; leave --seed out")
    evaluated = suite.limit(find_protocol(protocol)) if protocol else None
    size = min(filter(None, (limit, evaluated)), default=None)
    chosen = suite.skills if skills is None else skill_names(options.split(skills), suite)
    docs = {skill: suite.docs(skill, split, size, seed) for skill in chosen}
    rows = [
        {**doc, "prompt": suite.prompt(doc, style)} if style else dict(doc)
        for skill in docs
        for doc in docs[skill]
    ]
    if lacking := [skill for skill in docs if not docs[skill]]:
        print(f"There are no {split} items for {', '.join(lacking)}.", file=sys.stderr)
    return rows
