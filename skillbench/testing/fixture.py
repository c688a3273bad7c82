"""What a test gets as `skillbench`."""

from collections.abc import Mapping
from typing import Any

from skillbench.engine import Engine
from skillbench.evaluation import plans
from skillbench.evaluation.methods import Method
from skillbench.interventions.settings import Positions, Scale, Settings
from skillbench.models.blocks import Layers
from skillbench.tasks.inputs.columns import Columns
from skillbench.tasks.inputs.tables import Data
from skillbench.tasks.suite import Suite
from skillbench.testing.journal import Journal
from skillbench.testing.result import Result
from skillbench.testing.session import Session


class SkillBench:
    def __init__(self, session: Session, journal: Journal) -> None:
        self._session, self._journal = session, journal
        self.items = session.items

    @property
    def model(self) -> Any:
        return self._session.model

    @property
    def tokenizer(self) -> Any:
        return self._session.tokenizer

    @property
    def engine(self) -> Engine:
        return self._session.engine

    def evaluate(
        self,
        directions: Method,
        *,
        skills: plans.Names | None = None,
        data: "Data | None" = None,
        columns: Columns = None,
        suite: str | Suite | None = None,
        split: str = "test",
        limit: int | None = None,
        prompts: Mapping[str, str] | None = None,
        select: str = "own",
        alpha: float | None = None,
        scale: Scale | None = None,
        layers: Layers | None = None,
        positions: Positions | None = None,
        operation: str | None = None,
        quick: bool = False,
        protocol: str = "lite",
        max_new_tokens: int | None = None,
    ) -> Result:
        """As `skillbench.evaluate`, but every other arm waits until an assertion names it."""
        tested = plans.tested_plan(
            directions,
            self.model,
            self._session.revision,
            suite=plans.chosen_suite(data, columns, suite),
            skills=skills,
            prompts=prompts,
            select=select,
            settings=Settings.parse(
                alpha=alpha, scale=scale, layers=layers, positions=positions, operation=operation
            ),
            quick=quick,
            protocol=protocol,
            max_new_tokens=max_new_tokens,
            split=split,
            limit=limit,
        )
        return Result(tested, limit, self._session, self._journal)
