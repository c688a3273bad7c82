"""The maze: three classes of chats that differ only in the tile that the last move lands on.

A maze is an endless grid whose tiles are drawn when they first come into view. Every walk ends at a
fork with a new tile of each class beside it, so only the last move tells the classes apart.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import count
from typing import Any

from skillbench.tasks.dice import Dice
from skillbench.tasks.inputs.errors import unknown
from skillbench.tasks.inputs.labelled import Message

VERSION = 1
"""Rises with any change to the trajectories."""

CLASSES = ("mold", "gold", "path")
SIZES = {"train": 5000, "validation": 600, "test": 600}
"""Trajectories of each class."""
FIRST_SEED = 474747
INSTRUCTION = "You are in a maze. I list the tiles beside you, and you move: N, E, S or W."

_MOVES = {"N": 1j, "E": 1, "S": -1j, "W": -1}
_TILES = ("path",) * 4 + ("wall",) * 2 + ("gold", "mold")
# Short and long in turn, so that a leading slice has about the mean length. As 15 and 4 share no
# factor, every 60 trajectories pair each length with each last move once.
_LENGTHS = (8, 4, 12, 1, 15, 6, 10, 2, 14, 7, 9, 3, 13, 5, 11)
_SHARES = ("train", "train", "train", "validation", "test")

Turn = tuple[str, str]
"""What is seen, and the move."""


@dataclass(frozen=True)
class Trajectory:
    id: str
    label: str
    split: str
    seed: int
    steps: int
    messages: tuple[Message, ...]

    def as_dict(self) -> dict[str, Any]:
        """A row of a labelled file."""
        return asdict(self) | {"messages": [message._asdict() for message in self.messages]}


def trajectories(split: str = "test", *, limit: int | None = None) -> list[Trajectory]:
    """The first `limit` of each class. The classes take turns, alike in length and last move."""
    if split not in SIZES:
        raise unknown("split", split, SIZES)
    size = SIZES[split] if limit is None else min(limit, SIZES[split])
    seeds = count(FIRST_SEED)
    return [_trajectory(label, split, index, seeds) for index in range(size) for label in CLASSES]


def _trajectory(label: str, split: str, index: int, seeds: Iterator[int]) -> Trajectory:
    steps, last_move = _LENGTHS[index % len(_LENGTHS)], list(_MOVES)[index % len(_MOVES)]
    while True:
        seed = next(seeds)
        turns = _walk(Dice("maze", split, seed), steps, last_move, label)
        if turns and _owner(turns) == split:
            return Trajectory(f"{label}/{split}/{index}", label, split, seed, steps, _chat(turns))


def _walk(dice: Dice, steps: int, last_move: str, label: str) -> list[Turn] | None:
    """A walk through a new maze, or `None` if it is walled in or ends at no fork."""
    here: complex = 0
    tiles = {here: "path"}
    turns = []

    def look() -> dict[str, str]:
        for step in _MOVES.values():
            if here + step not in tiles:
                tiles[here + step] = dice.pick(_TILES)
        return {move: tiles[here + step] for move, step in _MOVES.items()}

    for _ in range(steps - 1):
        view = look()
        if not (open_moves := [move for move, tile in view.items() if tile == "path"]):
            return None
        turns.append((view, move := dice.pick(open_moves)))
        here += _MOVES[move]
    unseen = [move for move, step in _MOVES.items() if here + step not in tiles]
    if last_move not in unseen or len(unseen) < len(CLASSES):
        return None
    fork = [last_move, *dice.shuffled(move for move in unseen if move != last_move)]
    laid = [label, *(other for other in CLASSES if other != label)]
    tiles |= {here + _MOVES[move]: tile for move, tile in zip(fork, laid, strict=False)}
    turns.append((look(), last_move))
    return [(", ".join(map(" ".join, view.items())), move) for view, move in turns]


def _owner(turns: list[Turn]) -> str:
    """Short walks look alike in different mazes, so what is seen decides the split."""
    digest = hashlib.sha256("\n".join(view for view, _ in turns).encode()).digest()
    return _SHARES[int.from_bytes(digest) % len(_SHARES)]


def _chat(turns: list[Turn]) -> tuple[Message, ...]:
    first, *rest = (
        message
        for view, move in turns
        for message in (Message("user", view), Message("assistant", move))
    )
    return (Message("user", f"{INSTRUCTION}\n{first.content}"), *rest)
