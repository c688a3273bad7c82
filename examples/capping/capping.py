"""An operation of another package's: a ceiling on how far a state may go along a direction."""

from torch import Tensor


def cap(hidden: Tensor, vector: Tensor, alpha: float) -> Tensor:
    """Lower each state's component along `vector` to α times its length, where it is higher."""
    length = vector.norm()
    axis = vector / length
    excess = (hidden @ axis - alpha * length).clamp(min=0)  # [tokens]
    return hidden - excess[:, None] * axis
