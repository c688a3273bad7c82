"""What a study asks for: items and arms."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from skillbench.defaults import UNNAMED
from skillbench.interventions.settings import Settings, has_scale
from skillbench.leaderboard.runs.controls import LORA, is_reserved, named_arm
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm, Items
from skillbench.leaderboard.runs.studies import STUDIES
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.protocols import LITE, Protocol
from skillbench.tasks.suites import SUITES, Doc, Result, Suite, find_suite

if TYPE_CHECKING:
    from skillbench.engine.cache import Cache
    from skillbench.interventions.direction_set import DirectionSet

RunPart = Callable[[str, "Plan"], Run]
"""Carries out a plan on other items, and keeps its run as a part with this name."""
Step = Callable[["Plan", RunPart], "Plan"]
"""Runs parts before a plan's own items, and returns the plan as their results settle it."""
External = Callable[
    ["Cache", Sequence[str]], Generator[tuple[Collection[str], "Cache"], None, None]
]
"""From the plain model's cache and some skills, the changed model that serves each of them."""


@dataclass(frozen=True)
class Choices:
    """What the user says to any study."""

    directions: "DirectionSet"
    settings: Settings = field(default_factory=Settings)
    protocol: Protocol = LITE
    skills: Collection[str] | None = None
    limit: int | None = None
    seed: int = 0
    suite: Suite | None = None
    """In place of the study's default suite."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    """The user's own prompts by name, each of which becomes an arm. See `Arm.user_prompt`."""

    def suite_for(self, study: str) -> Suite:
        """The chosen suite, or else the first of the study's that has the chosen skills."""
        rules = STUDIES[study]
        if self.suite is None:
            suites = [SUITES[name] for name in rules.suites if name in SUITES]
            return next((s for s in suites if set(self.skills or ()) <= set(s.skills)), suites[0])
        if not (self.suite.name in rules.suites or (rules.any_suite and self.suite.source)):
            raise InputError(
                f"{study} does not run on {self.suite.source or self.suite.name}; "
                f"it takes {' or '.join(rules.suites)}"
            )
        return self.suite

    def led_by_directions(self, study: str) -> Self:
        """With the suite and the skills that the file has directions for, unless they are chosen.

        The suite is the first built-in one that has any of them, or else the study's.
        """
        named = set(self.skills or self.directions)
        with_any = (suite for suite in SUITES.values() if named & set(suite.skills))
        suite = self.suite or next(with_any, None) or self.suite_for(study)
        covered = [skill for skill in suite.skills if skill in named]
        return replace(self, suite=suite, skills=self.skills or covered or None)

    @property
    def unnamed(self) -> bool:
        """Whether one direction, which belongs to no skill, steers them all."""
        return list(self.directions) == [UNNAMED]

    def items(
        self, suite: str | Suite, among: Collection[str] | None = None, **choice: Any
    ) -> Items:
        """The chosen skills' items, of the skills to which the study applies."""
        suite = find_suite(suite) if isinstance(suite, str) else suite
        among = among or suite.skills
        if outside := [skill for skill in self.skills or () if skill not in among]:
            raise InputError(f"this study has no {outside[0]}; choose from {', '.join(among)}")
        if self.seed and not suite.seeded:
            raise InputError(f"the items of {suite.name} are fixed; leave the seed out")
        if missing := [split for split in choice.get("splits", ()) if split not in suite.splits]:
            raise InputError(f"{suite.source or suite.name} has no {missing[0]} items")
        skills = [skill for skill in suite.skills if skill in (self.skills or among)]
        limit = self.limit or suite.limit(self.protocol)
        return Items.of(suite, skills, limit=limit, seed=self.seed, **choice)

    def arm(self, select: str, **fields: Any) -> Arm:
        settings = self.settings.stated()
        if all(d.recommended.operation in (None, "add") for d in self.directions.values()):
            settings = self.settings.model_dump(exclude_none=True)  # `add` goes without saying
        return Arm(select=select, settings=settings, **fields)

    def alike(self) -> Self:
        """With one strength and one band of blocks for all directions, however they were tuned."""
        settings = self.settings.over(self.directions.metadata.recommended)
        if self.settings.scale not in (None, "unit") and not has_scale(settings.operation):
            raise InputError(f"a scale has no effect under {settings.operation}; leave it out")
        return replace(self, settings=Settings(**settings.complete().stated()))

    def plan(self, study: str, items: Items, arms: Mapping[str, Arm], **fields: Any) -> "Plan":
        if self.suite and self.suite.name == items.suite:
            fields = {"own_suite": self.suite} | fields
        plan = Plan(study, items, arms, self.protocol, self.directions, **fields)
        return plan.with_prompts(self.prompts)

    def standard_plan(
        self, study: str, select: str | None = None, items: Items | None = None, **fields: Any
    ) -> "Plan":
        """A study with one arm under test, as the table of studies defines it."""
        rules = STUDIES[study]
        if items is None:
            suite = self.suite_for(study)
            items = self.items(suite, rules.skills(suite), splits=rules.splits)
        steered = {str(rules.arm): self.arm(select or rules.select)}
        plan = replace(self, prompts={}).plan(study, items, steered, **fields)
        arms = {name: plan.named_arm(name) for name in rules.arms}
        return replace(plan, arms=arms).with_prompts(self.prompts)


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
    execute: bool = False
    """Whether the responses are run in the sandbox, even if the headline does not need that."""
    own_suite: Suite | None = None
    """The suite of the items, which must be given if it cannot be found by its name."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    steps: Sequence[Step] = ()
    externals: Mapping[str, External] = field(default_factory=dict)
    """What each `Arm.external` stands for. `lora` is built in."""

    @property
    def suite(self) -> Suite:
        return self.own_suite or find_suite(self.items.suite)

    @property
    def tested(self) -> dict[str, Arm]:
        """The arm under test, by its name. It is empty if the study has several."""
        arms = self.arms.items()
        steered = {
            name: arm
            for name, arm in arms
            if arm.steers and not arm.is_control and arm.measure != "drift" and "+" not in name
        }
        steered.pop(LORA, None)
        many = self.study in STUDIES and STUDIES[self.study].arm is None
        return {} if many or len(steered) != 1 else steered

    def named_arm(self, name: str) -> Arm:
        """One of its arms, or a control or a prompt that is made to match the arm under test."""
        if name in self.arms:
            return self.arms[name]
        if not self.tested:
            raise unknown("arm", name, self.arms)
        return named_arm(name, self.tested, self.suite, self.items.skills, self.prompts)

    def narrowed(self, arms: Collection[str] | None) -> Self:
        """Only these arms, and `base`, against which every gain is measured."""
        if arms is None:
            return self
        asked = {name: self.named_arm(name) for name in ("base", *arms)}
        if unused := [n for n, text in self.prompts.items() if not _uses(asked.values(), text)]:
            raise InputError(f"the prompt {unused[0]} is in no arm; add it to the arms")
        return replace(self, arms={n: a for n, a in self.arms.items() if n in asked} | asked)

    def with_prompts(self, prompts: Mapping[str, str]) -> Self:
        """With an arm for each of the user's own prompts."""
        if prompts and not self.tested:
            raise InputError(f"{self.study} takes no prompt of your own; leave it out")
        for name in prompts:
            if is_reserved(name) or name in self.arms or not name.replace("-", "_").isidentifier():
                raise InputError(f"{name!r} cannot name a prompt; use another word")
        plan = replace(self, prompts=prompts)
        return replace(plan, arms={name: plan.named_arm(name) for name in (*self.arms, *prompts)})


def _uses(arms: Collection[Arm], user_prompt: str) -> bool:
    return any(arm.user_prompt == user_prompt for arm in arms)
