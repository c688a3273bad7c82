"""What a test gets as `skillbench`."""

from collections.abc import Iterable
from typing import Any

from skillbench.engine import Engine
from skillbench.interventions.settings import Positions, Scale, Settings
from skillbench.leaderboard.runs.records import Arm, Items
from skillbench.models.blocks import Layers
from skillbench.studies.plan import Plan
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.protocols import Protocol, find_protocol
from skillbench.tasks.suites import SUITES, skill_names, suite_of
from skillbench.testing.journal import Journal
from skillbench.testing.methods import Method, as_context, as_directions
from skillbench.testing.result import STEERED, Result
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
        skills: str | Iterable[str],
        select: str = "own",
        alpha: float | None = None,
        scale: Scale | None = None,
        layers: Layers | None = None,
        positions: Positions | None = None,
        quick: bool = False,
        protocol: str = "lite",
        split: str = "test",
        limit: int | None = None,
    ) -> Result:
        """Run the steered arm. Controls wait until an assertion names them.

        `directions` is a set, one direction or tensor, a mapping of them by name, or a path. A
        method that is not an added vector is a context manager around `model`, or a function from
        the model to one. `quick` measures the right answers' log-likelihood, and generates nothing.
        """
        settings = Settings.parse(alpha=alpha, scale=scale, layers=layers, positions=positions)
        rules = find_protocol(protocol)
        items = _items([skills] if isinstance(skills, str) else skills, rules, split, limit)
        arm, found = Arm(measure="likelihood" if quick else "response"), None
        if (context := as_context(directions, self.model)) is None:
            found = as_directions(directions, self.model, items, layers)
            given = settings.model_dump(exclude_none=True)
            arm = Arm(measure=arm.measure, select=select, settings=given)
        elif settings != Settings() or select != "own":
            raise InputError(
                "a context manager steers in its own way; "
                "leave out select, alpha, scale, layers and positions"
            )
        plan = Plan("pytest", items, {STEERED: arm}, rules, found)
        return Result(plan, self._session.run(plan, context), self._session, self._journal)


def _items(skills: Iterable[str], protocol: Protocol, split: str, limit: int | None) -> Items:
    names = skill_names(skills)
    suite, *others = dict.fromkeys(map(suite_of, names))
    if others:
        raise InputError(f"the skills mix {suite} and {others[0]}; evaluate each suite on its own")
    if limit is not None and limit < 1:
        raise InputError(f"the limit is {limit}; give 1 or more")
    ordered = [skill for skill in SUITES[suite].skills if skill in names]
    return Items.of(suite, ordered, splits=(split,), limit=limit or SUITES[suite].limit(protocol))
