"""The methods that need no training. Each gives `[blocks, width]` for every name asked for."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from skillbench.direction import unit
from skillbench.extraction.corpus import Corpus
from skillbench.tasks.errors import InputError

_TEXTS_FOR_NORMS = 4


def pca(corpus: Corpus, names: Sequence[str], seed: int) -> dict[str, Tensor]:
    """The first principal component of a group's centred states."""
    if any(len(set(corpus.groups[name])) < 2 for name in names):
        raise InputError("pca needs at least two different texts for a direction; raise the limit")
    return {name: first_components(states) for name, states in corpus.states(names)}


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


def mean_diff(corpus: Corpus, names: Sequence[str], seed: int) -> dict[str, Tensor]:
    """A group's mean state, less the mean state of all the corpus's other texts."""
    if len(corpus.groups) < 2:
        raise InputError("mean_diff needs a second group of texts to contrast with")
    sums = {name: states.double().sum(dim=0) for name, states in corpus.states(corpus.groups)}
    counts = {name: len(texts) for name, texts in corpus.groups.items()}
    total, count = torch.stack([sums[name] for name in counts]).sum(dim=0), sum(counts.values())
    return {
        name: (sums[name] / counts[name] - (total - sums[name]) / (count - counts[name])).float()
        for name in names
    }


def random(corpus: Corpus, names: Sequence[str], seed: int) -> dict[str, Tensor]:
    """Gaussian directions of unit length: the control. Texts are read only to measure norms."""
    return {
        name: gaussian(states.shape[1:], f"{seed}/{name}")
        for name, states in corpus.states(names, _TEXTS_FOR_NORMS)
    }


def gaussian(shape: Sequence[int], key: str) -> Tensor:
    entropy = np.frombuffer(hashlib.sha256(key.encode()).digest(), "<u4")
    # NumPy keeps the stream of RandomState, unlike that of Generator, the same in every release.
    return unit(torch.from_numpy(np.random.RandomState(entropy).standard_normal(shape))).float()
