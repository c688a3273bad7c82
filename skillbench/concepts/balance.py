"""The confound check. States are read at the last token, so that token must not tell the class."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import mannwhitneyu

from skillbench.concepts.separation import auroc
from skillbench.leaderboard.stats.significance import LEVEL

_NOTABLE_AUROC = 0.6


@dataclass(frozen=True)
class Balance:
    auroc: float
    """Of the last token alone, on held-out texts: what a direction gets for knowing only that."""
    flagged: bool


def check_balance(
    train: Mapping[str, Counter[int]],
    held_out: Mapping[str, Counter[int]],
    group: str,
    others: Sequence[str],
) -> Balance:
    """Both splits count each group's last tokens.

    A token scores its share of the training positives less its share of the training negatives.
    Unlike a chi-squared test, this stays valid where most tokens end only a text or two.
    """
    own, rest = train[group], sum((train[other] for other in others), Counter[int]())

    def scores(groups: Sequence[str]) -> list[float]:
        tokens = (token for name in groups for token in held_out[name].elements())
        return [own[token] / positives - rest[token] / negatives for token in tokens]

    positives, negatives = own.total(), rest.total()
    sides = np.array(scores([group])), np.array(scores(others))
    area = float(auroc(*sides))
    notable = area >= _NOTABLE_AUROC and mannwhitneyu(*sides, alternative="greater").pvalue < LEVEL
    return Balance(area, bool(notable))
