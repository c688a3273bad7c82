"""Whatever a method is given as, turned into directions or into contexts around the model."""

import inspect
import os
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skillbench.engine import Cache, Engine
from skillbench.engine.context import ContextEngine
from skillbench.evaluation.edits import probe, same_logits
from skillbench.exchange.outline import outline_of
from skillbench.interventions.direction import Direction
from skillbench.interventions.direction_set import DirectionSet
from skillbench.models.blocks import Layers
from skillbench.studies.plan import External
from skillbench.tasks.inputs.errors import InputError

Context = AbstractContextManager[Any]
Vector = Direction | Tensor | np.ndarray
Method = (
    Vector
    | Context
    | Callable[..., Context]
    | Mapping[str, Vector]
    | Mapping[str, Context | Callable[..., Context]]
    | str
    | os.PathLike[str]
)


def by_name(method: Method, names: Iterable[str]) -> Mapping[str, Any]:
    """A mapping as it is. Anything else serves each of the `names`."""
    named = method if isinstance(method, Mapping) else dict.fromkeys(names, method)
    if not all(isinstance(name, str) for name in named):
        raise InputError("directions go by name; stack vectors by block into [blocks, width]")
    return named


def is_context(method: Method) -> bool:
    """Whether it steers by code of its own: a context manager, or a function that makes one."""
    values = list(method.values()) if isinstance(method, Mapping) else [method]
    if any(isinstance(value, nn.Module) for value in values):
        raise InputError("the directions are a model; give a context manager that yields it")
    kinds = {isinstance(value, AbstractContextManager) or callable(value) for value in values}
    if len(kinds) > 1:
        raise InputError("the mapping mixes vectors and context managers; give one kind")
    return kinds == {True}


def as_directions(
    named: Mapping[str, Any], model: str | nn.Module, revision: str, layers: Layers | None
) -> DirectionSet:
    if isinstance(named, DirectionSet):
        return named

    def by_block(vector: object) -> Direction | Tensor:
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
        return values.expand(outline_of(model, revision).depth, -1)

    distinct = {id(vector): vector for vector in named.values()}
    made = {key: by_block(vector) for key, vector in distinct.items()}
    return DirectionSet({name: made[id(vector)] for name, vector in named.items()})


def as_external(
    contexts: Mapping[str, Any], skills: Sequence[str], model: str | nn.Module
) -> External:
    """Runs each skill inside its context. No key could describe one, so nothing is cached."""
    if missing := [skill for skill in skills if skill not in contexts]:
        raise InputError(f"there is no context manager for {missing[0]}; add it, or drop the skill")
    if isinstance(model, str) and not all(_takes_model(contexts[skill]) for skill in skills):
        raise InputError(
            "this context manager is not around the model that the name loads; give the loaded "
            "model with tokenizer=, or a function from the model to the context manager"
        )

    def models(
        cache: Cache, wanted: Sequence[str]
    ) -> Generator[tuple[Collection[str], Cache], None, None]:
        engine = cache.backend
        assert isinstance(engine, Engine)
        before = probe(engine)
        # Skills that share a context run together, since most can be entered only once.
        for context in {id(contexts[skill]): contexts[skill] for skill in wanted}.values():
            served = [skill for skill in wanted if contexts[skill] is context]
            yield served, Cache(ContextEngine(engine, _ready(context, engine.model)))
            if not same_logits(probe(engine), before):
                raise InputError(
                    "the model no longer computes what it did before the context manager; make "
                    "that act only between its entry and its exit, and load the model again"
                )

    return models


def _takes_model(method: Any) -> bool:
    if isinstance(method, AbstractContextManager):  # those of `contextlib` are callable too
        return False
    return any(p.default is p.empty for p in inspect.signature(method).parameters.values())


def _ready(method: Any, model: nn.Module) -> Context:
    """A context manager that can be entered. A function is given the model, if it needs it."""
    if not isinstance(method, AbstractContextManager):
        method = method(model) if _takes_model(method) else method()
    if not isinstance(method, AbstractContextManager):
        raise InputError(
            f"the function returned {type(method).__name__}, not a context manager; "
            "if it makes directions, call it and pass what it returns"
        )
    generator = getattr(method, "gen", None)  # where `contextlib.contextmanager` keeps it
    if inspect.isgenerator(generator) and inspect.getgeneratorstate(generator) != "GEN_CREATED":
        raise InputError(
            "this context manager has been entered already; give a function that makes a new one"
        )
    return method
