"""The training data's problems as items, on which to tune and train without seeing a test item.

They have no situation, so only the steering tells the model which approach is wanted.
"""

from collections.abc import Sequence

from skillbench.tasks.code.items import SIGNS, Item
from skillbench.tasks.code.pairs import Side
from skillbench.tasks.code.training import Example, examples


def exercises(pair: str, split: str, sides: Sequence[Side], limit: int | None = None) -> list[Item]:
    """Each example once for each of `sides`. With both, always taking one approach scores 50%."""
    chosen = examples(pair, split, limit=limit)
    return [exercise(example, side) for example in chosen for side in sides][:limit]


def exercise(example: Example, target: Side) -> Item:
    return Item(
        id=f"{example.id}{target}",
        skill=example.pair,
        direction=example.pair,
        pair=example.pair,
        sign=SIGNS[target],
        target=target,
        problem=example.problem,
        fact=example.problem,
        category="training",
        split=example.split,
        question=f"Problem: {example.statement}",
        entry=example.entry,
    )
