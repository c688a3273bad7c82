"""The model that all tests share, and carrying out a plan on it."""

from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from skillbench.engine import Engine
from skillbench.engine.cache import Cache
from skillbench.engine.context import ContextEngine
from skillbench.leaderboard.runs.folder import Run
from skillbench.models.spec import ModelSpec
from skillbench.studies.plan import Plan
from skillbench.studies.runner import Experiment
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import SUITES, suite_of
from skillbench.testing.methods import Context

_PROBE = "Does the ones column of 47 + 38 produce a carry? It does, as 7 + 8 is 15."


class Session:
    """The model is loaded on first use. Without a `cache` file, everything is computed anew."""

    def __init__(self, spec: ModelSpec, cache: Path | None) -> None:
        self._spec, self._cache = spec, cache

    @cached_property
    def engine(self) -> Engine:
        engine = Engine(*self._spec.load(), progress=False)
        self._pristine = _probe(engine)
        return engine

    @property
    def model(self) -> Any:
        return self.engine.model

    @property
    def tokenizer(self) -> Any:
        return self.engine.tokenizer

    def items(
        self, skill: str, split: str = "train", *, limit: int | None = None
    ) -> list[dict[str, Any]]:
        """As `skillbench data` prints them, plus the user's `prompt` and a right `reply`."""
        suite = SUITES[suite_of(skill)]
        return [
            {**doc, "prompt": suite.prompt(doc, "base")}
            | ({"reply": "".join(suite.reply(doc))} if suite.reply else {})
            for doc in suite.docs(skill, split, limit, 0)
        ]

    def run(self, plan: Plan, context: Context | None = None) -> Run:
        """No key could describe what a `context` does, so it never meets the cache."""
        experiment = Experiment(plan)
        self._check_pristine()
        if context is None:
            return experiment.run(Cache(self.engine, self._cache), revision=self._spec.revision)
        own = Cache(ContextEngine(self.engine, context))  # in memory, for this run alone
        run = experiment.run(own, revision=self._spec.revision)
        self._check_pristine()
        return run

    def _check_pristine(self) -> None:
        """A hook that was left behind would steer `base` too, and be cached as `base`."""
        if not torch.allclose(_probe(self.engine), self._pristine, atol=1e-3):
            raise InputError(
                "the model no longer computes what it did when it was loaded; undo any hook or "
                "edit, and give evaluate a context manager instead of calling it inside one"
            )


@torch.no_grad()
def _probe(engine: Engine) -> Tensor:
    tokens = torch.tensor([engine.tokenizer.encode(_PROBE)], device=engine.model.device)
    logits: Tensor = engine.model.eval()(input_ids=tokens, use_cache=False).logits[0, -1]
    return logits.float().cpu()
