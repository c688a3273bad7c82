"""How hard steering pushes, in words. One alpha is a nudge in one model and a shove in another."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.interventions.intervention import Intervention


def push_in_words(interventions: Iterable["Intervention"]) -> str:
    """Such as "2% of the residual norm", or a range where the interventions differ."""
    shares = [share for each in interventions if (share := each.residual_share) is not None]
    if not shares:
        return "an amount that depends on the state"
    ends = dict.fromkeys(f"{float(f'{100 * end(shares):.2g}'):g}%" for end in (min, max))
    return f"{' to '.join(ends)} of the residual norm"
