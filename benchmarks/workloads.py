"""The work that is timed: lists of arms, each a list of requests."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from skillbench import Direction, DirectionSet, Request, Settings, Steering
from skillbench.engine.prompts import protocol_request
from skillbench.extraction.methods import gaussian
from skillbench.tasks.math import Item, prompt
from skillbench.tasks.protocols import LITE

Arm = list[Request]


def arm(
    tokenizer: Any,
    items: Sequence[Item],
    style: str = "base",
    steering: Callable[[Item], Steering | None] = lambda _: None,
) -> Arm:
    """The cycle rule is off, because the peers have none and must write the same tokens."""
    requests = (protocol_request(tokenizer, prompt(i, style), LITE, steering(i)) for i in items)
    return [replace(request, stop_loops=False) for request in requests]


def own(tokenizer: Any, items: Sequence[Item], directions: DirectionSet, alpha: float) -> Arm:
    settings = Settings(alpha=alpha)
    return arm(tokenizer, items, steering=lambda i: Steering.of(directions[i.skill], settings))


def one_arm(tokenizer: Any, items: Sequence[Item], directions: DirectionSet) -> list[Arm]:
    return [own(tokenizer, items, directions, 2)]


def sweep(tokenizer: Any, items: Sequence[Item], directions: DirectionSet) -> list[Arm]:
    return [own(tokenizer, items, directions, alpha) for alpha in (0, 0.5, 1, 2, 4)]


def five_arms(tokenizer: Any, items: Sequence[Item], directions: DirectionSet) -> list[Arm]:
    composites = [item for item in items if item.parts]
    noise = Steering.of(Direction(gaussian((directions.depth, directions.width), "control")))
    return [
        *(arm(tokenizer, composites, style) for style in ("base", "txt_c", "txt_cot")),
        arm(tokenizer, composites, steering=lambda i: Steering.of(directions.compose(i.parts))),
        arm(tokenizer, composites, steering=lambda _: noise),
    ]


GENERATION = {"one-arm": one_arm, "five-arms": five_arms, "sweep": sweep}
