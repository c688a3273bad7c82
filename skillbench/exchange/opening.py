"""What a `directions` argument names."""

import os

from skillbench.defaults import DEFAULT_MODEL, directions_path
from skillbench.directions import DirectionSet


def open_directions(
    source: str | os.PathLike[str], model: str = DEFAULT_MODEL, *, revision: str = "main"
) -> DirectionSet:
    """The set that `source` names."""
    return DirectionSet.load(directions_path(os.fspath(source), model))
