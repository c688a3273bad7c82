"""What a study asks for: items and arms."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from skillbench.interventions.settings import Settings
from skillbench.leaderboard.runs.records import Arm, Items
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.protocols import LITE, Protocol
from skillbench.tasks.suites import Doc, Result, find_suite

if TYPE_CHECKING:
    from skillbench.interventions.direction_set import DirectionSet


@dataclass(frozen=True)
class Choices:
    """What the user says to any study."""

    directions: "DirectionSet"
    settings: Settings = field(default_factory=Settings)
    protocol: Protocol = LITE
    skills: Collection[str] | None = None
    limit: int | None = None
    seed: int = 0

    def items(self, suite: str, among: Collection[str] | None = None, **choice: Any) -> Items:
        """The chosen skills' items, of the skills to which the study applies."""
        rules = find_suite(suite)
        among = among or rules.skills
        if outside := [skill for skill in self.skills or () if skill not in among]:
            raise InputError(f"this study has no {outside[0]}; choose from {', '.join(among)}")
        skills = [skill for skill in rules.skills if skill in (self.skills or among)]
        limit = self.limit or rules.limit(self.protocol)
        return Items.of(suite, skills, limit=limit, seed=self.seed, **choice)

    def arm(self, select: str, **fields: Any) -> Arm:
        return Arm(select=select, settings=self.settings.model_dump(exclude_none=True), **fields)

    def alike(self) -> Self:
        """With one strength and one band of blocks for all directions, however they were tuned."""
        settings = self.settings.over(self.directions.metadata.recommended).complete()
        return replace(self, settings=Settings(**settings.model_dump()))

    def plan(self, study: str, items: Items, arms: Mapping[str, Arm], **fields: Any) -> "Plan":
        return Plan(study, items, arms, self.protocol, self.directions, **fields)


@dataclass(frozen=True)
class Plan:
    study: str
    items: Items
    arms: Mapping[str, Arm]
    protocol: Protocol
    directions: "DirectionSet | None" = None
    checkpoints: "Mapping[str, DirectionSet]" = field(default_factory=dict)
    notes: Mapping[str, Any] = field(default_factory=dict)
    score: Callable[[Doc, str], Result] | None = None
    """In place of the suite's own scorer."""
    judge: str | None = None

    def narrowed(self, arms: Collection[str] | None) -> Self:
        """Only these arms, and `base`, against which every gain is measured."""
        if arms is None:
            return self
        if strange := [name for name in arms if name not in self.arms]:
            raise unknown("arm", strange[0], self.arms)
        return replace(self, arms={n: a for n, a in self.arms.items() if n in (*arms, "base")})
