"""The fast path: no padding, shared prefixes, and a batch that is refilled as rows finish."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillbench.engine.architectures import ARCHITECTURES
from skillbench.engine.attention import Pool, Step, pooled_attention
from skillbench.engine.devices import forget_shapes, keep_freed_memory, without_cudnn_attention
from skillbench.engine.limits import Limits
from skillbench.engine.projections import PackedProjections
from skillbench.engine.rows import Recording, Row, deliver
from skillbench.engine.scheduler import Scheduler, Seat
from skillbench.engine.taps import SteeringTable, recording
from skillbench.engine.twins import Twins
from skillbench.models.blocks import find_decoder

__all__ = ["ARCHITECTURES", "run"]

_PASSES_BETWEEN_CLEANUPS = 32


def run(model: Any, rows: Sequence[Row[Any]], limits: Limits) -> Iterator[Row[Any]]:
    """Yield each row as it finishes. Between passes, the model is left exactly as it was found."""
    blocks = find_decoder(model)[1]
    scheduler = Scheduler(rows, limits)
    pool = Pool(scheduler.slots.capacity, scheduler.lanes, scheduler.longest)
    table = SteeringTable(blocks, (row.steering for row in rows))
    projections = PackedProjections(model)
    # A GPU waits on its launches, not on its arithmetic, so there the copying would only cost.
    twins = Twins(list(blocks)[: table.first_block + 1] if model.device.type == "cpu" else [])
    keep_freed_memory()

    @torch.inference_mode()
    def forward(seats: Sequence[Seat]) -> Tensor:
        stream = [token for seat in seats for token in table.marked(seat.row, seat.start)]
        marks = np.array(stream).T.copy()
        tokens, positions, choices, _ = torch.as_tensor(marks, device=model.device)[:, None]
        picked = marks[3].nonzero()[0].tolist()
        step = Step(seats, pool, limits.gather)
        inputs = {"input_ids": tokens, "position_ids": positions, "use_cache": False, "step": step}
        with (
            pooled_attention(model),
            without_cudnn_attention(),
            projections.applied(),
            twins.computed_once(seats),
            table.applied(choices),
        ):
            if isinstance(seats[0].row, Recording):
                with recording(blocks, torch.tensor(picked, device=model.device)) as states:
                    model(**inputs, logits_to_keep=1)
                return torch.stack(states, dim=1)
            # A list, because under a device map a tensor would be on the wrong card.
            logits: Tensor = model(**inputs, logits_to_keep=picked).logits[0]
            return logits

    passes = count(1)
    while seats := scheduler.next_batch():
        batch = [seat.row for seat in seats]
        deliver(batch, forward(seats))
        if next(passes) % _PASSES_BETWEEN_CLEANUPS == 0:
            forget_shapes(model.device)
        yield from (row for row in batch if row.done)
