"""`skillbench data`."""

import json
from typing import Annotated

from typer import Argument, Option

from skillbench.cli import options
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.protocols import find_protocol

SUITES = ["math", "code", "transfer", "maze"]


def data(
    suite: Annotated[str, Argument(help=f"One of: {', '.join(SUITES)}.")],
    split: Annotated[str, Option(help="train, validation or test.")] = "test",
    skills: options.Skills = None,
    limit: Annotated[
        int | None, Option(min=1, help="The first N items of each skill or class.")
    ] = None,
    protocol: Annotated[
        str | None, Option(help="Only as many items as paper or lite evaluates.")
    ] = None,
    prompt: Annotated[
        str | None,
        Option(help="Add each item's prompt: base, txt_c, txt_cot, named, or 1_shot to 4_shot."),
    ] = None,
    seed: Annotated[int, Option(help="0 is the benchmark; any other gives fresh math items.")] = 0,
) -> None:
    """Print a suite's items as JSON Lines."""
    from skillbench.tasks import maze, suites

    if suite not in SUITES:
        raise unknown("suite", suite, SUITES)
    if seed and suite != "math":
        raise InputError(f"the items of {suite} are fixed; leave --seed out")
    if suite == "maze":
        if skills or protocol or prompt:
            raise InputError("the maze has no skills, protocols or prompts; leave them out")
        rows = [trajectory.as_dict() for trajectory in maze.trajectories(split, limit=limit)]
    else:
        rules = suites.SUITES[suite]
        most = rules.limit(find_protocol(protocol)) if protocol else None
        size = min(filter(None, (limit, most)), default=None)
        rows = [
            {**doc, "prompt": rules.prompt(doc, prompt)} if prompt else dict(doc)
            for skill in options.listed(skills) or rules.skills
            for doc in rules.docs(skill, split, size, seed)
        ]
    for row in rows:
        print(json.dumps(row))
