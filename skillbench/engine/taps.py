"""The engine's two hooks into the residual stream: per-token steering, and recording."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from skillbench.engine.rows import Row
from skillbench.interventions.steering import Steering
from skillbench.models.blocks import editing


class SteeringTable:
    """All the steerings of a run, numbered from 1, so that each token can take its own."""

    def __init__(self, blocks: nn.ModuleList, steerings: Iterable[Steering | None]) -> None:
        distinct = list(dict.fromkeys(filter(None, steerings)))
        self._number = {None: 0} | {steering: n for n, steering in enumerate(distinct, start=1)}
        self._blocks = blocks
        self._offsets = {  # per steered block: [1 + steerings, width], starting with zeros
            block: nn.functional.pad(
                torch.stack([s.offsets[block] for s in distinct]), (0, 0, 1, 0)
            )
            for block in {block for steering in distinct for block in steering.blocks}
        }
        self.first_block = min(self._offsets, default=len(blocks))
        self.choices = torch.zeros(1, 1, dtype=torch.long)
        """`[rows, columns]`: each token's steering number. A pass uses the last columns."""

    def marked(self, row: Row[Any], start: int = 0) -> list[tuple[int, int, int, bool]]:
        """Each token from `start` on, with its position, its steering, and whether it is read."""
        number = self._number[row.steering]
        return [
            (token, at, number * (at >= row.steer_from), at >= row.read_from)
            for at, token in enumerate(row.tokens[start:], start)
        ]

    @contextmanager
    def applied(self, choices: Tensor) -> Iterator[None]:
        self.choices = choices
        with editing(self._blocks, self._offsets, self._add):
            yield

    def _add(self, block: int, hidden: Tensor) -> Tensor:
        offsets = self._offsets[block] = self._offsets[block].to(hidden)
        self.choices = self.choices.to(hidden.device)
        return hidden + offsets[self.choices[:, -hidden.shape[1] :]]


@contextmanager
def recording(blocks: nn.ModuleList, picked: Tensor) -> Iterator[list[Tensor]]:
    """Collect each block's output at the `picked` positions of the flattened batch."""
    states: list[Tensor] = []

    def record(_block: int, hidden: Tensor) -> Tensor:
        states.append(hidden.flatten(0, 1)[picked.to(hidden.device)].to(picked.device))
        return hidden

    with editing(blocks, range(len(blocks)), record):
        yield states
