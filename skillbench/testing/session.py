"""The model that all tests share, and carrying out a plan on it."""

from functools import cached_property
from pathlib import Path
from typing import Any

from skillbench.engine import Engine
from skillbench.evaluation.host import PristineHost
from skillbench.evaluation.plans import chosen_suite
from skillbench.leaderboard.runs.folder import Run
from skillbench.models.spec import ModelSpec
from skillbench.studies.plan import Plan
from skillbench.studies.runner import Experiment
from skillbench.tasks.inputs.columns import Columns
from skillbench.tasks.inputs.tables import Data
from skillbench.tasks.suites import SUITES, Suite, suite_of


class Session:
    """The model is loaded on first use. Without a `cache` file, everything is computed anew."""

    def __init__(self, spec: ModelSpec, cache: Path | None) -> None:
        self._spec, self._cache, self.revision = spec, cache, spec.revision

    @cached_property
    def _host(self) -> PristineHost:
        host = PristineHost(self._spec)
        host.engine.progress = False
        return host

    @property
    def engine(self) -> Engine:
        return self._host.engine

    @property
    def model(self) -> Any:
        return self.engine.model

    @property
    def tokenizer(self) -> Any:
        return self.engine.tokenizer

    def items(
        self,
        skill: str,
        split: str = "train",
        *,
        limit: int | None = None,
        data: "Data | None" = None,
        columns: Columns = None,
        suite: str | Suite | None = None,
    ) -> list[dict[str, Any]]:
        """As `skillbench data` prints them, plus the user's `prompt` and a right `reply`."""
        chosen = chosen_suite(data, columns, suite) or SUITES[suite_of(skill)]
        return [
            {**doc, "prompt": chosen.prompt(doc, "base")}
            | ({"reply": "".join(chosen.reply(doc))} if chosen.reply else {})
            for doc in chosen.docs(skill, split, limit, 0)
        ]

    def run(self, plan: Plan) -> Run:
        return self._host.run(Experiment(plan), self._cache)
