"""The operations that are a function of a state, a vector and α: ours, and other packages'."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import normalize

from skillbench.interventions.settings import ENTRY_POINTS, check_operation
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.plugins import load_plugin

Function = Callable[[Tensor, Tensor, float], Tensor]
"""From states `[tokens, width]`, a vector `[width]` at its scale's length, and α, to new states."""


def ablate(hidden: Tensor, vector: Tensor, alpha: float) -> Tensor:
    """Remove the share α of each state's component along the vector."""
    axis = normalize(vector, dim=0, eps=0)
    return hidden - alpha * _component(hidden, axis) * axis


def clamp(hidden: Tensor, vector: Tensor, alpha: float) -> Tensor:
    """Replace each state's component along the vector with α times the vector."""
    return ablate(hidden, vector, 1) + alpha * vector


def rotate(hidden: Tensor, vector: Tensor, alpha: float) -> Tensor:
    """Add α times the vector, then restore each state's length."""
    lengths: Tensor = hidden.norm(dim=-1, keepdim=True)
    return lengths * normalize(hidden + alpha * vector, dim=-1)


def _component(hidden: Tensor, axis: Tensor) -> Tensor:
    return (hidden * axis).sum(dim=-1, keepdim=True)  # autocast would lower a matrix product


class Operation(NamedTuple):
    function: Function
    acts_at_zero: bool
    """Whether α = 0 may still change a state."""
    version: str = ""
    """Changes with another package's code, so that no cache answers for an older function."""


_BUILT_IN = {
    "ablate": Operation(ablate, acts_at_zero=False),
    "clamp": Operation(clamp, acts_at_zero=True),
    "rotate": Operation(rotate, acts_at_zero=False),
}


@cache
def find_operation(name: str) -> Operation:
    """A built-in operation, or else the `Function` that a package registers under this name."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    check_operation(name)
    entry = entry_points(group=ENTRY_POINTS)[name]
    function = load_plugin("operation", entry)
    source = Path(str(import_module(entry.module).__file__)).read_bytes()
    version = (
        f"{entry.value} {entry.dist and entry.dist.version} {hashlib.sha256(source).hexdigest()}"
    )
    return Operation(partial(_plugged_in, name, function), acts_at_zero=True, version=version)


def _plugged_in(
    name: str, function: Function, hidden: Tensor, vector: Tensor, alpha: float
) -> Tensor:
    # Copies, so that a function that works in place spoils no unsteered token and no later call.
    edited = function(hidden.clone(), vector.clone(), alpha)
    if not isinstance(edited, Tensor) or edited.shape != hidden.shape:
        raise InputError(
            f"the operation {name!r} must return a tensor of its first argument's shape"
        )
    return edited
