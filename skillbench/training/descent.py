"""The training loop of every method that learns from right responses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import isfinite
from typing import Any

import torch
from torch import Tensor, nn
from tqdm.auto import trange

from skillbench.engine import Continuation
from skillbench.interventions.settings import Positions
from skillbench.models.chat import shared_length
from skillbench.tasks.inputs.errors import InputError
from skillbench.training.replay import Replay, first_steered, room_for_replays
from skillbench.training.tree import Edit, Opening

_TOKENS_IN_A_PASS = 1024  # bounds a step's memory, and the cost of attention across a tree


class Lesson:
    """One skill's examples, in batches that the steps take in turn."""

    def __init__(
        self,
        model: Any,
        examples: Sequence[Continuation],
        *,
        steps: int,
        batch_size: int,
        blocks: Sequence[int],
        positions: Positions,
        room: float | None = None,
    ) -> None:
        """A pass that will come up again is kept, while `room` has bytes left for it."""
        self._model, self._steps, self._blocks, self._positions = model, steps, blocks, positions
        self._batches = [examples[i : i + batch_size] for i in range(0, len(examples), batch_size)]
        unsteered = [each.prompt[: first_steered(each, positions)] for each in examples]
        self._opening = Opening(shared_length(unsteered))
        self._room = room_for_replays(model) if room is None else room
        self._kept: dict[tuple[Continuation, ...], Replay] = {}

    def losses(self, step: int, edit: Edit) -> Iterator[Tensor]:
        """The terms, one for each pass, of the batch's mean cross-entropy of a whole response."""
        batch = self._batches[step % len(self._batches)]
        for examples in _passes(batch):
            replay = self._kept.get(examples) or Replay(
                self._model, examples, self._blocks, self._positions, self._opening
            )
            yield -replay.logprobs(edit).sum() / len(batch)
            comes_again = step + len(self._batches) < self._steps
            if comes_again and examples not in self._kept and replay.nbytes <= self._room:
                self._room -= replay.nbytes
                self._kept[examples] = replay


def descend(
    model: nn.Module,
    parameters: Sequence[Tensor],
    losses: Callable[[int], Iterable[Tensor]],
    *,
    steps: int,
    rate: float,
    label: str | None,
    project: Callable[[], object] = lambda: None,
) -> None:
    """Minimise the sum of each step's `losses` by Adam, at a rate that falls linearly to 0.

    Only `parameters` change. After each step, `project` may bring them back within their bounds.
    With a `label`, it shows a progress bar.
    """
    optimiser = torch.optim.Adam(parameters, lr=rate)
    decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, total_iters=steps)
    with (
        frozen(model, parameters),
        trange(steps, desc=label, disable=not label, smoothing=0) as bar,
    ):
        for step in bar:
            optimiser.zero_grad()
            loss = sum(map(_backward, losses(step)))
            optimiser.step()
            if not (isfinite(loss) and all(each.isfinite().all() for each in parameters)):
                raise InputError("the loss is not finite; use float32, or train more gently")
            decay.step()
            with torch.no_grad():
                project()
            bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
    optimiser.zero_grad()


@contextmanager
def frozen(model: nn.Module, trained: Iterable[Tensor] = ()) -> Iterator[None]:
    """No weight of the model takes a gradient, other than those that are `trained`."""
    weights = {weight for weight in model.parameters() if weight.requires_grad} - set(trained)
    for weight in weights:
        weight.requires_grad_(False)
    try:
        yield
    finally:
        for weight in weights:
            weight.requires_grad_(True)


def _backward(term: Tensor) -> float:
    """A step's terms share the graph that made their edit. The rest is freed with the term."""
    term.backward(retain_graph=True)
    return term.item()


def _passes(batch: Sequence[Continuation]) -> Iterator[tuple[Continuation, ...]]:
    shared = shared_length([each.prompt for each in batch])
    longest = max(len(each.prompt) + len(each.tokens) - shared for each in batch)
    size = max(1, _TOKENS_IN_A_PASS // longest)
    return (tuple(batch[i : i + size]) for i in range(0, len(batch), size))
