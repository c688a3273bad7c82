"""The model that all tests share, and carrying out a plan on it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from skillbench.cache import Cache
from skillbench.engine import Continuation, Engine, Likelihood, Request, Response
from skillbench.leaderboard.runs import Run
from skillbench.models import ModelSpec
from skillbench.studies.plan import Plan
from skillbench.studies.runner import Experiment
from skillbench.tasks.errors import InputError
from skillbench.tasks.suites import SUITES, suite_of
from skillbench.testing.context_engine import ContextEngine
from skillbench.testing.methods import Context

_PROBE = "Does the ones column of 47 + 38 produce a carry? It does, as 7 + 8 is 15."


class Session:
    """The model is loaded on first use. Without a `cache` folder, everything is computed anew."""

    def __init__(self, spec: ModelSpec, cache: Path | None) -> None:
        self._spec, self._folder = spec, cache

    @cached_property
    def engine(self) -> Engine:
        engine = Engine(*self._spec.load(), progress=False)
        self._pristine = _probe(engine)
        self._cache = (
            Cache(engine, self._folder / "responses.sqlite") if self._folder else _Uncached(engine)
        )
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
            return experiment.run(self._cache, revision=self._spec.revision)
        uncached = _Uncached(ContextEngine(self.engine, context))
        run = experiment.run(uncached, revision=self._spec.revision)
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


class _Uncached(Cache):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def __contains__(self, request: Request | Continuation) -> bool:
        return False

    def stream_responses(self, requests: Sequence[Request]) -> Iterator[tuple[int, Response]]:
        return self.engine.stream_responses(requests)

    def stream_likelihoods(
        self, requests: Sequence[Continuation]
    ) -> Iterator[tuple[int, Likelihood]]:
        return self.engine.stream_likelihoods(requests)
