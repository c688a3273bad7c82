"""The engine's two hooks into the residual stream: per-token steering, and recording."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from skillbench.engine.rows import Row
from skillbench.interventions.intervention import Intervention
from skillbench.interventions.steering import Steering
from skillbench.models.blocks import check_reached, editing


class SteeringTable:
    """All the interventions of a run, numbered from 1, so that each token can take its own.

    However many additions a pass holds, they cost one look-up a block. Each other intervention
    edits just its own tokens, so a run without any pays nothing for them.
    """

    def __init__(self, blocks: nn.ModuleList, steerings: Iterable[Intervention | None]) -> None:
        distinct = dict.fromkeys(filter(None, steerings))
        numbered = dict(enumerate(distinct, start=1))
        additions = {n: each for n, each in numbered.items() if isinstance(each, Steering)}
        self._number = {None: 0} | {each: n for n, each in numbered.items()}
        self._others = {n: each for n, each in numbered.items() if n not in additions}
        self._offsets: dict[int, Tensor] = {}  # by block: [1 + interventions, width]
        for number, steering in additions.items():
            for block in steering.blocks:
                if block not in self._offsets:
                    self._offsets[block] = torch.zeros(1 + len(distinct), steering.offsets.shape[1])
                self._offsets[block][number] = steering.offsets[block]
        self._blocks = blocks
        self._edited = {block for each in distinct for block in each.blocks}
        self.first_block = min(self._edited, default=len(blocks))
        self.choices = torch.zeros(1, 1, dtype=torch.long)
        """`[rows, columns]`: each token's steering number. A pass uses the last columns."""
        self._groups: list[tuple[Intervention, tuple[Tensor, ...]]] = []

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
        with editing(self._blocks, self._edited, self._edit) as unreached:
            yield
        check_reached(unreached)

    def _edit(self, block: int, hidden: Tensor) -> Tensor:
        self.choices = self.choices.to(hidden.device)
        choices = self.choices[:, -hidden.shape[1] :]
        if block in self._offsets:
            offsets = self._offsets[block] = self._offsets[block].to(hidden)
            hidden = hidden + offsets[choices]
        if self._others and block == self.first_block:  # once a pass, since it waits for the device
            present = [n for n in choices.unique().tolist() if n in self._others]
            self._groups = [(self._others[n], torch.where(choices == n)) for n in present]
        if groups := [group for group in self._groups if block in group[0].blocks]:
            hidden = hidden.clone()
            for intervention, places in groups:
                tokens = tuple(index.to(hidden.device) for index in places)
                hidden[tokens] = intervention.edit(block, hidden[tokens])
        return hidden


@contextmanager
def recording(blocks: nn.ModuleList, picked: Tensor) -> Iterator[list[Tensor]]:
    """Collect each block's output at the `picked` positions of the flattened batch."""
    states: list[Tensor] = []

    def record(block: int, hidden: Tensor) -> Tensor:
        if block == len(states):  # of a block with several streams, the first
            states.append(hidden.flatten(0, 1)[picked.to(hidden.device)].to(picked.device))
        return hidden

    with editing(blocks, range(len(blocks)), record) as unreached:
        yield states
    check_reached(unreached)
