"""The `reps` method: a vector that, added, favours one approach, and, removed, the other.

From Wu et al., 2025, "Improved Representation Steering for Language Models".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from math import sqrt
from statistics import fmean
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from skillbench.engine import Continuation
from skillbench.interventions.steering import Steering
from skillbench.models.blocks import model_shape, parse_layers
from skillbench.tasks.dice import Dice
from skillbench.tasks.inputs.errors import InputError
from skillbench.training.descent import frozen
from skillbench.training.recipe import check_positive
from skillbench.training.replay import Replay, room_for_replays, unedited

STRENGTHS = range(2, 21, 2)
STRENGTH = fmean(STRENGTHS)
"""The strength at which every checkpoint is used."""

_EPSILON = 1e-8

Triplet = Sequence[Continuation]
"""One prompt with the response to steer toward, and with the one to steer away from."""


@dataclass(frozen=True)
class Recipe:
    steps: int = 200
    batch_size: int = 6
    learning_rate: float = 0.04
    layers: str | int | None = None
    """By default the middle block."""
    limit: int | None = None
    """Triplets for each pair."""
    seed: int = 0

    def __post_init__(self) -> None:
        check_positive(self, "steps", "batch_size", "learning_rate")

    def blocks(self, depth: int) -> list[int]:
        return parse_layers(depth // 2 if self.layers is None else self.layers, depth)

    def first_push(self, width: int) -> float:
        """The length that step 1 adds. Adam's first step moves every coordinate by the rate."""
        return STRENGTH * self.learning_rate * sqrt(width)


def preference_loss(steered: Tensor, reference: Tensor, lengths: Tensor) -> Tensor:
    """Each argument is `[winner, loser]`. The log-probabilities are sums over a response."""
    weight = (reference[1] - reference[0]).clamp(min=1)
    winner, loser = steered / lengths
    return -logsigmoid(weight * winner - loser)


def draws(recipe: Recipe, triplets: int) -> Iterator[tuple[int, int]]:
    """Without end, a triplet's index and a strength for it. Each epoch has an order of its own."""
    for epoch in count():
        dice = Dice("reps", recipe.seed, epoch)
        for index in dice.shuffled(range(triplets)):
            yield index, dice.pick(STRENGTHS)


class Trainer:
    """Trains one pair's v and b, a triplet at a time, so a larger batch needs no more memory."""

    def __init__(self, model: Any, triplets: Sequence[Triplet], recipe: Recipe) -> None:
        self._model, self._triplets, self._recipe = model, triplets, recipe
        depth, width = model_shape(model)
        self._blocks = recipe.blocks(depth)
        self.v = torch.zeros(depth, width, device=model.device, requires_grad=True)
        self.b = torch.zeros(depth, device=model.device, requires_grad=True)
        self.step = 0
        self._optimiser = torch.optim.AdamW([self.v, self.b], weight_decay=0)
        self._references: dict[int, Tensor] = {}
        self._replays: dict[int, Replay] = {}
        self._room = room_for_replays(model)

    def vectors(self) -> Tensor:
        """v with b folded in: adding `STRENGTH` times this is adding (`STRENGTH` + b)·v."""
        return (self.v * (1 + self.b[:, None] / STRENGTH)).detach().cpu()

    def advance(self) -> float:
        """Take the next step. Returns its loss, the mean of its terms."""
        recipe, size = self._recipe, self._recipe.batch_size
        batch = islice(draws(recipe, len(self._triplets)), self.step * size, (self.step + 1) * size)
        self._optimiser.zero_grad()
        total = 0.0
        with frozen(self._model):
            for term in (term for draw in batch for term in self.terms(*draw)):
                share = term / (2 * size)
                share.backward()
                total += share.item()
        if not torch.nn.utils.clip_grad_norm_([self.v, self.b], 1).isfinite():
            raise InputError("the gradient is not finite; lower the learning rate or use float32")
        decay = 1 - self.step / recipe.steps
        self._optimiser.param_groups[0]["lr"] = decay * recipe.learning_rate
        self._optimiser.step()
        self.step += 1
        return total

    def terms(self, index: int, strength: float) -> Iterator[Tensor]:
        """A triplet's loss with v added, and then its loss with v removed."""
        replay = self._replay(index)
        reference, lengths = self._references[index], replay.lengths
        added = Steering((strength + self.b[:, None]) * self.v)

        def remove(block: int, hidden: Tensor) -> Tensor:
            v, b = self.v[block].to(hidden.device), self.b[block].to(hidden.device)
            amount = (hidden.float() @ v + b).relu() / (v @ v + _EPSILON)
            return hidden - (amount[..., None] * v).to(hidden)

        yield preference_loss(replay.logprobs(added.edit), reference, lengths)
        yield preference_loss(replay.logprobs(remove).flip(0), reference.flip(0), lengths.flip(0))

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs to go on as if nothing had happened. The draws have no state."""
        parameters = {"v": self.v, "b": self.b}
        return {name: parameter.detach() for name, parameter in parameters.items()} | {
            f"{name}.{key}": tensor
            for name, parameter in parameters.items()
            for key, tensor in self._optimiser.state[parameter].items()
        }

    @torch.no_grad()
    def restore(self, state: dict[str, Tensor]) -> None:
        self.v.copy_(state["v"])
        self.b.copy_(state["b"])
        self.step = int(state["v.step"])
        moments = {
            index: {key: state[f"{name}.{key}"] for key in ("step", "exp_avg", "exp_avg_sq")}
            for index, name in enumerate("vb")
        }
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})

    def _replay(self, index: int) -> Replay:
        """Replays that find no room in memory are computed afresh each time, to the same values."""
        if index in self._replays:
            return self._replays[index]
        replay = Replay(self._model, self._triplets[index], self._blocks)
        if index not in self._references:
            with torch.no_grad():
                self._references[index] = replay.logprobs(unedited)
            if replay.nbytes <= self._room:
                self._room -= replay.nbytes
                self._replays[index] = replay
        return replay
