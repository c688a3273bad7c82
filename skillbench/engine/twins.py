"""Rows with equal tokens under different steerings, such as one item's arms until they diverge.

Their states are equal up to the output of the first steered block. So below it, the layers that
treat each token on its own, which are nearly all of the work, run once for all of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from skillbench.engine.scheduler import Seat

_FEED_FORWARD = ("mlp", "shared_mlp", "block_sparse_moe")


class Twins:
    """Follows, from pass to pass, which seats have equal tokens."""

    def __init__(self, blocks: Iterable[nn.Module]) -> None:
        """`blocks` are those whose input no steering has reached."""
        self._layers = [layer for block in blocks for layer in _tokenwise_layers(block)]
        self._texts: dict[Seat, int] = {}  # equal numbers for the seats that had equal tokens

    @contextmanager
    def computed_once(self, seats: Sequence[Seat]) -> Iterator[None]:
        """Show the layers only the stream's distinct tokens, and copy their outputs to the rest."""
        originals = self._originals(seats) if self._layers else []
        with ExitStack() as hooks:
            if len(set(originals)) < len(originals):
                distinct, copies = torch.tensor(originals).unique(return_inverse=True)
                for layer in self._layers:
                    hooks.enter_context(layer.register_forward_pre_hook(partial(_narrow, distinct)))
                    hooks.enter_context(layer.register_forward_hook(partial(_widen, copies)))
            yield

    def _originals(self, seats: Sequence[Seat]) -> list[int]:
        """For each token of the stream, the place of the first one that has the same context."""
        before, self._texts = self._texts, {}
        numbers: dict[tuple[int | None, ...], int] = {}
        places: dict[tuple[int, int], int] = {}
        originals: list[int] = []
        for seat in seats:
            tokens, known = seat.row.tokens, 0 if seat.is_new else seat.start
            key = (before.get(seat), known, *tokens[known:])
            text = self._texts[seat] = numbers.setdefault(key, len(numbers))
            for at in range(seat.start, len(tokens)):
                originals.append(places.setdefault((text, at), len(originals)))
        return originals


def _tokenwise_layers(block: nn.Module) -> list[nn.Module]:
    """A block's feed-forward networks, and the projections of its attention."""
    networks = [child for name, child in block.named_children() if name in _FEED_FORWARD]
    inside = {module for network in networks for module in network.modules()}
    return networks + [m for m in block.modules() if isinstance(m, nn.Linear) and m not in inside]


def _narrow(distinct: Tensor, _layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].index_select(1, distinct)


def _widen(copies: Tensor, _layer: nn.Module, _inputs: object, output: Tensor) -> Tensor:
    return output.index_select(1, copies)
