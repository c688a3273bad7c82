"""Whatever a method returns, as one of two things: directions, or a context around the model."""

import inspect
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillbench.defaults import UNNAMED
from skillbench.exchange import open_directions
from skillbench.interventions.direction import Direction
from skillbench.interventions.direction_set import DirectionSet
from skillbench.leaderboard.runs.records import Items
from skillbench.models.blocks import Layers, model_shape
from skillbench.tasks.inputs.errors import InputError

Context = AbstractContextManager[Any]
Vector = Direction | Tensor | np.ndarray
Method = Vector | Mapping[str, Vector] | str | os.PathLike[str] | Context | Callable[..., Context]


def as_context(method: Method, model: Any) -> Context | None:
    """A function is given the model, unless it needs no argument."""
    if isinstance(method, AbstractContextManager):  # those of `contextlib` are callable too
        return method
    if not callable(method):
        return None
    if isinstance(method, torch.nn.Module):
        raise InputError("evaluate got a model; give a context manager that yields it")
    needs = any(p.default is p.empty for p in inspect.signature(method).parameters.values())
    made: object = method(model) if needs else method()
    if not isinstance(made, AbstractContextManager):
        raise InputError(
            f"the function returned {type(made).__name__}, not a context manager; "
            "if it makes directions, call it and pass what it returns"
        )
    return made


def as_directions(method: Method, model: Any, items: Items, layers: Layers | None) -> DirectionSet:
    """A lone direction steers every item. A code item's sign holds only for a named one."""
    if isinstance(method, DirectionSet):
        return method
    if isinstance(method, str | os.PathLike):
        return open_directions(method, model, layers=layers)
    names = items.skills if items.suite == "code" else [UNNAMED]
    named = method if isinstance(method, Mapping) else dict.fromkeys(names, method)
    if not all(isinstance(name, str) for name in named):
        raise InputError("directions go by name; stack vectors by block into [blocks, width]")
    return DirectionSet({name: _by_block(v, model, layers) for name, v in named.items()})


def _by_block(vector: object, model: Any, layers: Layers | None) -> Direction | Tensor:
    if isinstance(vector, Direction):
        return vector
    if not isinstance(vector, Tensor | np.ndarray):
        raise InputError(
            f"cannot steer with a {type(vector).__name__}; give directions, a tensor, a path, "
            "or a context manager around the model"
        )
    values = torch.as_tensor(vector).clone()  # controls are made later, from the same values
    if values.ndim != 1:
        return values
    if layers is None:
        raise InputError("a lone vector has no blocks of its own; name them with layers=")
    return values.expand(model_shape(model)[0], -1)
