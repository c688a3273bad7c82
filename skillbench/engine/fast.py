"""The fast path: no padding, shared prefixes, and a batch that is refilled as rows finish."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from skillbench.engine.architectures import ARCHITECTURES
from skillbench.engine.attention import IMPLEMENTATION, Pool, Step
from skillbench.engine.limits import Limits, keep_freed_memory
from skillbench.engine.projections import PackedProjections
from skillbench.engine.rows import Recording, Row, deliver
from skillbench.engine.scheduler import Scheduler, Seat
from skillbench.engine.taps import SteeringTable, recording
from skillbench.engine.twins import computed_once, tokenwise_layers
from skillbench.models.blocks import find_decoder

__all__ = ["ARCHITECTURES", "run"]


def run(model: Any, rows: Sequence[Row[Any]], limits: Limits) -> Iterator[Row[Any]]:
    """Yield each row as it finishes. Between passes, the model is left exactly as it was found."""
    blocks = find_decoder(model)[1]
    scheduler = Scheduler(rows, limits)
    pool = Pool(scheduler.capacity)
    table = SteeringTable(blocks, (row.steering for row in rows))
    projections = PackedProjections(model)
    # A GPU waits on its launches, not on its arithmetic, so there the copying would only cost.
    unsteered = list(blocks)[: table.first_block + 1] if model.device.type == "cpu" else []
    shared = [layer for block in unsteered for layer in tokenwise_layers(block)]
    keep_freed_memory()

    @torch.inference_mode()
    def forward(seats: Sequence[Seat]) -> Tensor:
        stream = [token for seat in seats for token in table.marked(seat.row, seat.start)]
        marks = torch.tensor(stream, device=model.device).T.contiguous()
        tokens, positions, choices, wanted = marks[:, None]
        picked = wanted[0].nonzero().flatten()
        step = Step(seats, pool, limits.gather)
        inputs = {"input_ids": tokens, "position_ids": positions, "use_cache": False, "step": step}
        with (
            _pooled_attention(model),
            projections.applied(),
            computed_once(shared, seats),
            table.applied(choices),
        ):
            if isinstance(seats[0].row, Recording):
                with recording(blocks, picked) as states:
                    model(**inputs, logits_to_keep=1)
                return torch.stack(states, dim=1)
            # A list, because under a device map a tensor would be on the wrong card.
            logits: Tensor = model(**inputs, logits_to_keep=picked.tolist()).logits[0]
            return logits

    while seats := scheduler.next_batch():
        batch = [seat.row for seat in seats]
        deliver(batch, forward(seats))
        yield from (row for row in batch if row.done)


@contextmanager
def _pooled_attention(model: Any) -> Iterator[None]:
    previous, model.config._attn_implementation = model.config._attn_implementation, IMPLEMENTATION
    try:
        yield
    finally:
        model.config._attn_implementation = previous
