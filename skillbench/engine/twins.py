"""Rows with equal tokens under different steerings, such as one item's arms until they diverge.

Their states are equal up to the output of the first steered block. So below it, the layers that
treat each token on its own, which are nearly all of the work, run once for all of them.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn

from skillbench.engine.scheduler import Seat

_FEED_FORWARD = ("mlp", "shared_mlp", "block_sparse_moe")


def tokenwise_layers(block: nn.Module) -> list[nn.Module]:
    """A block's feed-forward networks, and the projections of its attention."""
    networks = [child for name, child in block.named_children() if name in _FEED_FORWARD]
    inside = {module for network in networks for module in network.modules()}
    return networks + [m for m in block.modules() if isinstance(m, nn.Linear) and m not in inside]


@contextmanager
def computed_once(layers: Sequence[nn.Module], seats: Sequence[Seat]) -> Iterator[None]:
    """Show `layers` only the distinct tokens of the stream, and copy their outputs to the rest."""
    texts: dict[tuple[int, ...], int] = {}
    contexts = [
        (text, at)
        for seat in seats
        for text in [texts.setdefault(tuple(seat.row.tokens), len(texts))]
        for at in range(seat.start, len(seat.row.tokens))
    ]
    places = {context: place for place, context in enumerate(contexts)}
    distinct, copies = torch.tensor([places[c] for c in contexts]).unique(return_inverse=True)

    def narrow(_layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        return inputs[0].index_select(1, distinct)

    def widen(_layer: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        return output.index_select(1, copies)

    with ExitStack() as hooks:
        for layer in layers if len(distinct) < len(copies) else ():
            hooks.enter_context(layer.register_forward_pre_hook(narrow))
            hooks.enter_context(layer.register_forward_hook(widen))
        yield
