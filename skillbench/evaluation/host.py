"""A model that serves one evaluation after another, and what of their results may be cached."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from torch import nn

from skillbench.engine import Cache, Engine
from skillbench.evaluation.edits import foreign_code, probe, same_logits
from skillbench.leaderboard.runs.folder import Run
from skillbench.models.spec import ModelSpec
from skillbench.studies.runner import Experiment
from skillbench.tasks.inputs.errors import InputError

logger = logging.getLogger(__name__)

Model = str | Path | nn.Module | Engine

_kept: dict[object, "Host"] = {}
"""The one model that was last loaded by name."""


class Host:
    """A model that the user loaded, and may have changed in any way since the last run."""

    def __init__(self, engine: Engine, revision: str = "main") -> None:
        self.engine, self.revision = engine, revision

    def run(self, experiment: Experiment, cache: Path | None) -> Run:
        """Without a `cache` file, every response is computed anew."""
        engine = self.engine
        vars(engine).pop("description", None)  # so that the weights are hashed again
        description = engine.description
        if place := foreign_code(engine.model):
            logger.warning(
                "A hook or a forward of your own is on %s. It acts in every arm, base too, so "
                "nothing is cached. To evaluate it, give it as a context manager.",
                place,
            )
        # LoRA's adapters are kept by the fingerprint too, so the salt has to be a part of it.
        salt = uuid4().hex if place else self._salt()
        engine.description = replace(description, fingerprint=description.fingerprint + salt)
        try:
            run = experiment.run(Cache(engine, None if place else cache), revision=self.revision)
        finally:
            engine.description = description
        return _with_weights(run, description.fingerprint)

    def _salt(self) -> str:
        """Tells apart edits that are in no weight, such as another activation function."""
        return hashlib.sha256(probe(self.engine).numpy().tobytes()).hexdigest()


class PristineHost(Host):
    """A model that was loaded here. While it is as it was, it shares the commands' cache."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(Engine(*spec.load()), spec.revision)
        self._logits = probe(self.engine)

    def run(self, experiment: Experiment, cache: Path | None) -> Run:
        """A hook that was left behind would steer `base` too."""
        if not same_logits(probe(self.engine), self._logits):
            raise InputError(
                "the model no longer computes what it did when it was loaded; undo any hook or "
                "edit, and give evaluate a context manager instead of calling it inside one"
            )
        return super().run(experiment, cache)

    def _salt(self) -> str:
        return ""


class _PrivateHost(PristineHost):
    """A model that no user's code holds, so that its weights need be hashed only once."""

    def run(self, experiment: Experiment, cache: Path | None) -> Run:
        if not experiment.plan.externals:
            return experiment.run(Cache(self.engine, cache), revision=self.revision)
        kept = dict(_kept)
        _kept.clear()  # a context that fails may leave the model in any state
        weights = self.engine.fingerprint
        run = super().run(experiment, cache)
        del self.engine.description
        if self.engine.fingerprint == weights and not foreign_code(self.engine.model):
            _kept.update(kept)
        return run


def name_or_module(model: Model) -> str | nn.Module:
    """What another tool's direction file is read against. Nothing is loaded."""
    if isinstance(model, str | Path):
        return str(Path(model).expanduser()) if str(model).startswith("~") else str(model)
    module = model.model if isinstance(model, Engine) else model
    if not (isinstance(module, nn.Module) and hasattr(module, "generate")):
        raise InputError(
            f"the model is a {type(module).__name__}; give a name, a folder, or a transformers "
            "causal LM with tokenizer="
        )
    return module


@contextmanager
def hosted(model: Model, tokenizer: Any, revision: str, dtype: str, device: str) -> Iterator[Host]:
    """A name is loaded once. A loaded model gets its training mode back at the end."""
    source = name_or_module(model)
    if isinstance(source, str):
        if tokenizer is not None:
            raise InputError("a model's name brings its own tokenizer; leave tokenizer= out")
        yield _loaded(ModelSpec(source, revision, dtype, device))
        return
    if (dtype, device) != ("auto", "auto"):
        raise InputError("a loaded model keeps its dtype and device; leave dtype= and device= out")
    if tokenizer is None and not isinstance(model, Engine):
        raise InputError("a loaded model needs its tokenizer; give tokenizer=")
    modes = {module: module.training for module in source.modules()}
    try:
        if isinstance(model, Engine):
            tokenizer = model.tokenizer if tokenizer is None else tokenizer
            options: dict[str, Any] = {"batch_size": model.batch_size, "progress": model.progress}
            yield Host(Engine(source, tokenizer, **options), revision)
        else:
            yield Host(Engine(source, tokenizer), revision)
    finally:
        for module, training in modes.items():
            module.training = training


def _loaded(spec: ModelSpec) -> Host:
    """A local folder is loaded again once any file in it has been written."""
    folder = Path(spec.name)
    files = [path for path in folder.glob("*") if path.is_file()]
    key = (spec, frozenset((path.resolve(), path.stat().st_mtime_ns) for path in files))
    if key not in _kept:
        _kept.clear()  # before loading, so that two models never share the memory
        _kept[key] = _PrivateHost(spec)
    return _kept[key]


def _with_weights(run: Run, fingerprint: str) -> Run:
    parts = {name: _with_weights(part, fingerprint) for name, part in run.parts.items()}
    return Run(run.info.model_copy(update={"weights": fingerprint}), run.records, parts)
