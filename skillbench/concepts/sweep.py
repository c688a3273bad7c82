"""Steering one block at a time, to find the band in which a direction works.

A direction works where adding it makes the endings of its own held-out texts likelier than it makes
those of its negatives. Damage that hits both alike cancels. Only an ending is steered and scored,
so the rest of each text is computed once for all blocks and directions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from torch import Tensor

from skillbench.concepts.separation import Array
from skillbench.engine import Backend
from skillbench.engine.requests import Continuation, Tokens
from skillbench.extraction.corpus import text_tokens
from skillbench.extraction.datasets import Dataset
from skillbench.interventions.direction import unit
from skillbench.interventions.steering import Steering
from skillbench.leaderboard.stats.estimates import Observation, estimate
from skillbench.tasks.inputs.labelled import Text

_OFFSETS_AT_ONCE = 2**25  # numbers in the steerings of one call to the engine

Ending = tuple[Tokens, Tokens]
"""A text's tokens, cut in two."""


@dataclass(frozen=True)
class SweepSettings:
    texts: int
    """Positives for each direction, and as many negatives."""
    tokens: int
    """The longest ending. That of a chat stays within its last message."""
    alpha: float
    """As a share of the block's residual norm."""


@dataclass(frozen=True)
class Sweep:
    """By block, in nats a token: the gain on the positives less the gain on the negatives."""

    effect: Array
    margin: Array
    """Half the width of a 95% interval over the pairs of texts."""
    random: Array
    """The largest effect, of either sign, that a random direction has on the same texts."""

    @property
    def band(self) -> list[int]:
        works = (self.effect > self.margin) & (self.effect > self.random)
        return list(map(int, np.flatnonzero(works)))


def sweep(
    engine: Backend,
    held_out: Dataset,
    directions: Mapping[str, Tensor],
    controls: Mapping[str, Sequence[Tensor]],
    residual_norms: Sequence[float],
    settings: SweepSettings,
) -> dict[str, Sweep]:
    """Each direction and each of its `controls` steer the same texts."""

    def endings(groups: Sequence[str]) -> list[Ending]:
        texts = _in_turn([held_out.groups[group] for group in groups], settings.texts)
        return [_ending(engine.tokenizer, text, settings.tokens) for text in texts]

    pairs = {
        name: list(zip(endings([name]), endings(held_out.contrasts[name]), strict=False))
        for name in directions
    }
    arms = [
        (vectors, list(chain(*own)))
        for name, own in pairs.items()
        for vectors in (directions[name], *controls[name])
    ]
    gains = iter(_gains(engine, arms, [settings.alpha * norm for norm in residual_norms]))
    sweeps = {}
    for name, own in pairs.items():
        steered, *random = (
            np.array([arm[positive] - arm[negative] for positive, negative in own])
            for arm in islice(gains, 1 + len(controls[name]))
        )
        largest = np.abs(np.mean(random, axis=1)).max(axis=0)
        margins = np.array(list(map(_margin, steered.T)))
        sweeps[name] = Sweep(steered.mean(axis=0), margins, largest)
    return sweeps


def _in_turn(groups: Sequence[Sequence[Text]], count: int) -> list[Text]:
    """The first `count` texts, when the groups take turns and each carries on the row number.

    Two groups give rows 0, 2, 4 … and 1, 3, 5 …. So a positive is paired with a negative of its own
    row, which in the maze has the same last move, and in code the same problem.
    """
    places = sorted(
        ((number - row) % len(groups), row, number)
        for number, group in enumerate(groups)
        for row in range(min(len(group), count))
    )
    return [groups[number][row] for _, row, number in islice(places, count)]


def _ending(tokenizer: Any, text: Text, most: int) -> Ending:
    tokens = text_tokens(tokenizer, text, reply=False)
    if not isinstance(text, str):
        most = min(most, len(tokenizer.encode(text[-1].content, add_special_tokens=False)))
    if len(tokens) == 1:  # nothing predicts a first token, so give it a context
        tokens = (tokenizer.eos_token_id, *tokens)
    cut = max(1, len(tokens) - most)
    return tokens[:cut], tokens[cut:]


def _gains(
    engine: Backend, arms: Sequence[tuple[Tensor, Sequence[Ending]]], lengths: Sequence[float]
) -> list[dict[Ending, Array]]:
    """For each arm and ending, by block: what steering there adds to its mean log-probability."""
    depth = len(lengths)
    gains = [{ending: np.zeros(depth) for ending in endings} for _, endings in arms]
    step = max(1, _OFFSETS_AT_ONCE // (len(arms) * arms[0][0].numel()))
    for first in range(0, depth, step):
        places, requests = [], []
        for block in range(first, min(first + step, depth)):
            for (vectors, _), arm in zip(arms, gains, strict=True):
                offsets = vectors.new_zeros(vectors.shape)
                offsets[block] = lengths[block] * unit(vectors[block])
                steering = Steering(offsets) if offsets.any() else None
                for ending, gain in arm.items():
                    places.append((gain, block, len(ending[1])))
                    requests.append(Continuation(*ending, steering))
        unsteered = list(dict.fromkeys(Continuation(r.prompt, r.tokens) for r in requests))
        asked = [*requests, *unsteered]
        scores = dict(zip(asked, engine.score(asked), strict=True))
        for (gain, block, length), request in zip(places, requests, strict=True):
            base = scores[Continuation(request.prompt, request.tokens)]
            gain[block] = (scores[request].logprob - base.logprob) / length
    return gains


def _margin(differences: Array) -> float:
    """Half the width of their mean's interval. Each pair of texts is a cluster of its own."""
    sample = {str(n): Observation("", str(n), float(value)) for n, value in enumerate(differences)}
    mean = estimate(sample, bounds=None)
    return (mean.high - mean.low) / 2
