"""One pass over the held-out texts, which keeps their projections and not their states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from skillbench.concepts.separation import Array, Separation, auroc, cohens_d, overlap
from skillbench.engine import Backend
from skillbench.engine.requests import Tokens
from skillbench.extraction.corpus import stream_groups
from skillbench.interventions.direction import unit


@dataclass(frozen=True)
class Projections:
    """What is kept of each group's states."""

    values: Mapping[str, Array]
    """`[texts, directions, blocks]`: the states along each unit direction."""
    norms: Mapping[str, Array]
    """`[texts, blocks]`."""
    means: Mapping[str, Tensor]
    """`[blocks, width]`."""

    def sides(self, direction: int, group: str, others: Sequence[str]) -> tuple[Array, Array]:
        """The projections of the positives, and of the negatives."""
        negatives = [self.values[other][:, direction] for other in others]
        return self.values[group][:, direction], np.concatenate(negatives)

    def separation(self, direction: int, group: str, others: Sequence[str]) -> Separation:
        positive, negative = self.sides(direction, group, others)
        lengths = np.concatenate([self.norms[other] for other in others])
        shared = overlap(positive / self.norms[group], negative / lengths)
        return Separation(auroc(positive, negative), cohens_d(positive, negative), shared)

    def residual_norms(self) -> list[float]:
        return list(map(float, np.median(np.concatenate(list(self.norms.values())), axis=0)))


def project(
    engine: Backend, groups: Mapping[str, Sequence[Tokens]], directions: Sequence[Tensor]
) -> Projections:
    axes = unit(torch.stack(list(directions)).double())  # [directions, blocks, width]
    count, depth, width = axes.shape
    values = {name: np.empty((len(texts), count, depth)) for name, texts in groups.items()}
    norms = {name: np.empty((len(texts), depth)) for name, texts in groups.items()}
    means = {name: torch.zeros(depth, width, dtype=torch.float64) for name in groups}
    for name, row, state in stream_groups(engine, groups):
        values[name][row] = torch.einsum("dbw,bw->db", axes, state.double()).numpy()
        norms[name][row] = state.norm(dim=-1).numpy()
        means[name] += state.double() / len(groups[name])
    return Projections(values, norms, means)


def cosines(vectors: Sequence[Tensor], *, centred: bool = False) -> Array:
    """Between every two vectors; with `centred`, after subtracting their common mean."""
    stack = torch.stack(list(vectors)).double()
    axes = unit(stack - stack.mean(dim=0) if centred else stack)
    return np.asarray((axes @ axes.T).numpy())
