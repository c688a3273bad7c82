"""The methods that need no training. Each gives `[blocks, width]` for every contrast."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import entry_points

import numpy as np
import torch
from torch import Tensor

from skillbench.extraction.corpus import Corpus
from skillbench.extraction.datasets import Contrasts, groups_in
from skillbench.interventions.direction import unit
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.inputs.plugins import load_plugin

Method = Callable[[Corpus, Contrasts, int], dict[str, Tensor]]
ENTRY_POINTS = "skillbench.methods"

_TEXTS_FOR_NORMS = 4


def pca(corpus: Corpus, contrasts: Contrasts, seed: int) -> dict[str, Tensor]:
    """The first principal component of a group's centred states."""
    if any(len(set(corpus.groups[name])) < 2 for name in contrasts):
        raise InputError("pca needs at least two different texts for a direction; raise the limit")
    return {name: first_components(states) for name, states in corpus.states(contrasts)}


def first_components(states: Tensor) -> Tensor:
    """`[texts, blocks, width]` to `[blocks, width]`, with the signs fixed by one rule.

    The last block's largest coordinate is positive. Each earlier block takes the sign under which
    it orders the texts as the next block does, so that the blocks all push the same way.
    """
    components: list[Tensor] = []
    later_scores = None
    for block in reversed(states.unbind(dim=1)):
        centred = block.double() - block.double().mean(dim=0)
        scores = torch.linalg.eigh(centred @ centred.T).eigenvectors[:, -1]
        component = unit(scores @ centred)
        lead = (
            component[component.abs().argmax()] if later_scores is None else scores @ later_scores
        )
        sign = -1 if lead < 0 else 1
        components.append(sign * component)
        later_scores = sign * scores
    return torch.stack(components[::-1]).float()


def mean_diff(corpus: Corpus, contrasts: Contrasts, seed: int) -> dict[str, Tensor]:
    """A group's mean state, less the mean state of all the texts that it is contrasted with."""
    _check_negatives(contrasts)
    sums = corpus.sums(groups_in(contrasts))

    def mean(groups: Sequence[str]) -> Tensor:
        count = sum(len(corpus.groups[group]) for group in groups)
        return torch.stack([sums[group] for group in groups]).sum(dim=0) / count

    return {name: (mean([name]) - mean(others)).float() for name, others in contrasts.items()}


def _check_negatives(contrasts: Contrasts) -> None:
    if not all(contrasts.values()):
        raise InputError("there is only one class to learn from; add texts with another label")


def random(corpus: Corpus, contrasts: Contrasts, seed: int) -> dict[str, Tensor]:
    """Gaussian directions of unit length: the control. Texts are read only to measure norms."""
    return {
        name: gaussian(states.shape[1:], f"{seed}/{name}")
        for name, states in corpus.states(contrasts, _TEXTS_FOR_NORMS)
    }


def gaussian(shape: Sequence[int], key: str) -> Tensor:
    entropy = np.frombuffer(hashlib.sha256(key.encode()).digest(), "<u4")
    # NumPy keeps the stream of RandomState, unlike that of Generator, the same in every release.
    return unit(torch.from_numpy(np.random.RandomState(entropy).standard_normal(shape))).float()


METHODS: dict[str, Method] = {"pca": pca, "mean_diff": mean_diff, "random": random}


def find_method(name: str) -> Method:
    """One of `METHODS`, or else another package's.

    Such a package names a function `(positive, negative, seed) -> [blocks, width]` in the
    entry-point group `skillbench.methods`. It is called once for each direction, with states
    `[texts, blocks, width]` in float32 on the CPU.
    """
    if name in METHODS:
        return METHODS[name]
    registered = entry_points(group=ENTRY_POINTS)
    if name not in registered.names:
        raise unknown("method", name, [*METHODS, *sorted(registered.names)])
    return partial(_plugged_in, name, load_plugin("method", registered[name]))


def _plugged_in(
    method: str,
    function: Callable[[Tensor, Tensor, int], Tensor],
    corpus: Corpus,
    contrasts: Contrasts,
    seed: int,
) -> dict[str, Tensor]:
    _check_negatives(contrasts)
    states = dict(corpus.states(groups_in(contrasts)))
    vectors = {}
    for name, others in contrasts.items():
        # Copies, so that a function that centres its input in place spoils no later direction.
        vector = function(states[name].clone(), torch.cat([states[o] for o in others]), seed)
        if getattr(vector, "shape", None) != (shape := states[name].shape[1:]):
            raise InputError(f"the method {method!r} must return a tensor of shape {list(shape)}")
        vectors[name] = vector
    return vectors
