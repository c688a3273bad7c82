"""The plain path: padded batches through the model's own code, for any architecture."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, LogitsProcessorList, StoppingCriteriaList

from skillbench.engine.architectures import generates_alone, rescales_positions
from skillbench.engine.devices import forget_shapes, without_cudnn_attention
from skillbench.engine.limits import Limits
from skillbench.engine.rows import Generation, Recording, Row, deliver
from skillbench.engine.taps import SteeringTable, recording
from skillbench.models.blocks import find_decoder


def run(model: Any, rows: Sequence[Row[Any]], limits: Limits) -> Iterator[Row[Any]]:
    """Yield the rows batch by batch."""
    table = SteeringTable(find_decoder(model)[1], (row.steering for row in rows))
    pads = not rescales_positions(model)
    # Only generation pads on the left. What follows a text cannot reach it, recurrent or not.
    if isinstance(rows[0], Generation) and generates_alone(model):
        limits = replace(limits, rows=1)
    waiting = deque(sorted(rows, key=lambda row: -len(row.tokens)))
    while waiting:
        batch = take(waiting, limits, pads)
        if isinstance(batch[0], Generation):
            generate(model, batch, table, regroup=pads)
        else:
            _read(model, batch, table)
        forget_shapes(model.device)
        yield from (row for row in batch if row.done)
        waiting.extend(row for row in batch if not row.done)


def take(waiting: deque[Row[Any]], limits: Limits, pads: bool) -> list[Row[Any]]:
    batch = [waiting.popleft()]
    while waiting and len(batch) < limits.rows:
        wider = [*batch, waiting[0]]
        lengths = {len(row.tokens) for row in wider}
        # Without generation, a pass holds logits for every token, and they are what fills memory.
        budget = limits.cache if isinstance(batch[0], Generation) else 4 * limits.step
        span = max(lengths) + max(row.longest - len(row.tokens) for row in wider)
        if len(wider) * span > budget or (len(lengths) > 1 and not pads):
            break
        batch.append(waiting.popleft())
    return batch


def _padded(model: Any, rows: Sequence[Row[Any]], table: SteeringTable, side: str) -> Tensor:
    """`[4, rows, columns]`: the token, whether it is real, its steering, and whether it is read."""
    columns = [torch.tensor([(t, 1, s, r) for t, _, s, r in table.marked(row)]) for row in rows]
    padded = pad_sequence(columns, batch_first=True, padding_side=side)
    return padded.permute(2, 0, 1).contiguous().to(model.device)


@torch.inference_mode()
def _read(model: Any, rows: Sequence[Row[Any]], table: SteeringTable) -> None:
    tokens, real, choices, wanted = _padded(model, rows, table, "right")
    picked = wanted.flatten().nonzero().flatten()
    inputs = {"input_ids": tokens, "attention_mask": real, "use_cache": False}
    if isinstance(rows[0], Recording):
        with without_cudnn_attention(), recording(find_decoder(model)[1], picked) as states:
            model(**inputs)
        deliver(rows, torch.stack(states, dim=1))
    else:
        with without_cudnn_attention(), table.applied(choices):
            deliver(rows, model(**inputs).logits.flatten(0, 1)[picked])


@torch.inference_mode()
def generate(model: Any, rows: Sequence[Row[Any]], table: SteeringTable, regroup: bool) -> None:
    """`generate` runs the model and its cache, while the rows choose their tokens and their ends.

    With `regroup`, it returns once three rows in four have finished. The rest join a later batch.
    """
    tokens, real, choices, _ = _padded(model, rows, table, "left")

    def choose(_tokens: Tensor, logits: Tensor) -> Tensor:
        running = [i for i, row in enumerate(rows) if not row.done]
        deliver([rows[i] for i in running], logits[running])
        table.choices = torch.cat((table.choices, table.choices[:, -1:]), dim=1)
        chosen = torch.tensor([[row.tokens[-1]] for row in rows], device=logits.device)
        return torch.zeros_like(logits).scatter_(1, chosen, 1.0)

    def finished(tokens: Tensor, *_: Any, **__: Any) -> Tensor:
        running = sum(not row.done for row in rows)
        enough = running <= (len(rows) // 4 if regroup else 0)
        # No row may run past its own length while others wait for it: positions may end there.
        enough |= any(len(row.tokens) == row.longest for row in rows) and regroup
        return torch.full((len(rows),), enough, device=tokens.device)

    with without_cudnn_attention(), table.applied(choices), _without_generation_config(model):
        model.generate(
            input_ids=tokens,
            attention_mask=real,
            max_new_tokens=max(row.longest - len(row.tokens) for row in rows),
            logits_processor=LogitsProcessorList([choose]),
            stopping_criteria=StoppingCriteriaList([finished]),
        )


@contextmanager
def _without_generation_config(model: Any) -> Iterator[None]:
    """A checkpoint's own settings, such as a repetition penalty, apply even to greedy decoding."""
    model = model.get_base_model() if hasattr(model, "get_base_model") else model  # under PEFT
    own, model.generation_config = model.generation_config, GenerationConfig()
    try:
        yield
    finally:
        model.generation_config = own
