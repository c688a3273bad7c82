"""What a run must be to go on a board: which items, and which arms under which names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from skillbench.leaderboard.entries.built_ins import check_operation
from skillbench.leaderboard.entries.splits import check_not_test
from skillbench.leaderboard.runs.controls import (
    BEST,
    as_version_1,
    is_reserved,
    is_version_1,
    named_arm,
)
from skillbench.leaderboard.runs.records import Arm, Items, RunInfo, first_difference
from skillbench.leaderboard.runs.studies import STUDIES, Study, drift_arm
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.protocols import PROTOCOLS
from skillbench.tasks.suites import SUITES


@dataclass(frozen=True)
class Rules:
    """A study's row in `STUDIES`, as an entry's run has to follow it."""

    study: Study

    @property
    def suite(self) -> str:
        return self.study.suites[0]

    @property
    def arm(self) -> str:
        """The name of the arm that is ranked."""
        return str(self.study.arm)

    @property
    def needed(self) -> tuple[str, ...]:
        return self.study.needed

    @property
    def select(self) -> str:
        return self.study.select

    @property
    def skills(self) -> tuple[str, ...]:
        return self.study.skills(SUITES[self.suite])

    def arms(
        self,
        settings: Mapping[str, Any],
        select: str | None = None,
        *,
        names: Iterable[str] | None = None,
        items: Items | None = None,
    ) -> dict[str, Arm]:
        """What each name stands for beside a ranked arm with these settings.

        The names default to the study's usual arms, and the items to all of its skills'.
        """
        select = select if self.study.any_mix and select else self.select
        ranked = {self.arm: Arm(select=select, settings=dict(settings))}
        items = items or Items.of(self.suite, self.skills)
        return {
            name: named_arm(name, ranked, SUITES[items.suite], items.skills)
            for name in (self.study.arms if names is None else names)
        }

    def arms_beside(self, info: RunInfo, names: Iterable[str]) -> dict[str, Arm]:
        """What each name stands for in this run, going by its ranked arm."""
        ranked = info.arms[self.arm]
        return self.arms(ranked.settings, ranked.select, names=names, items=info.items)


RANKED = {name: Rules(study) for name, study in STUDIES.items() if study.needed}
"""By study. An entry may hold runs of other studies too, which are on no board."""


def check_ranked(info: RunInfo, directions_sha256: str | None) -> None:
    rules, source = RANKED[info.study], info.directions
    if source is None or source.sha256 != directions_sha256:
        raise InputError("it was run with another direction file; submit it with that one")
    check_not_test(source.split, source.tuned_on)
    check_conditions(info)
    if missing := [name for name in rules.needed if name not in info.arms]:
        raise InputError(f"it lacks the arm {missing[0]}; `skillbench submit` runs what is missing")
    check_arms(info, rules.arms_beside(info, [rules.arm]))
    for operation in (info.arms[rules.arm].settings.get("operation"), *info.operations(rules.arm)):
        check_operation(operation)


def check_arms(info: RunInfo, steered: Mapping[str, Arm]) -> None:
    """Raise unless each arm is what its name says, beside the one arm in `steered`."""
    own_prompts = {
        prompt: arm.user_prompt
        for name, arm in info.arms.items()
        if arm.user_prompt and not is_reserved(prompt := name.rpartition("+")[2])
    }
    for name, arm in info.arms.items():
        written = name.removesuffix(drift_arm(""))
        meant = named_arm(
            written, steered, SUITES[info.items.suite], info.items.skills, own_prompts
        )
        if written != name:
            meant = meant.model_copy(update={"measure": "drift"})
        if meant.prompt == BEST:  # the validation run settles the styles, once it is scored again
            meant = meant.model_copy(update={"prompts": arm.prompts})
        if is_version_1(arm):
            meant = as_version_1(meant)
        if difference := first_difference(arm.model_dump(), meant.model_dump()):
            raise InputError(
                f"the arm {name} is not what its name says ({difference}); run it again"
            )
    _check_resolved(info, *steered)


def _check_resolved(info: RunInfo, ranked: str) -> None:
    """Version 1 of `other` is exempt, since it takes its donor's settings."""
    for name, arm in info.arms.items():
        resolved = info.steering.get(name), info.steering.get(ranked)
        if arm.select not in (None, "other") and (difference := first_difference(*resolved)):
            raise InputError(
                f"the arm {name} did not resolve to the settings of {ranked} "
                f"({difference.strip()}); run it again"
            )


def check_conditions(info: RunInfo) -> None:
    """The benchmark's own items, under conditions that a maintainer can set up again."""
    study, items, setup = STUDIES[info.study], info.items, info.setup
    if items.suite not in study.suites or (items.splits, items.seed) != (study.splits, 0):
        raise InputError(
            f"its board takes the {study.splits[0]} split of {' or '.join(study.suites)} "
            "at seed 0; run that"
        )
    if not items.skills:
        raise InputError("it names no skill; run it again")
    if setup.protocol not in PROTOCOLS or setup.system_prompt or "," in setup.prompt_format:
        raise InputError(
            f"its protocol ({setup.protocol}), system prompt or prompt format is its own; "
            f"run {' or '.join(PROTOCOLS)} unchanged"
        )
    if setup.thinking and not PROTOCOLS[setup.protocol].thinking:
        raise InputError(f"it has thinking on, which {setup.protocol} has off; run it again")
    usual = SUITES[items.suite].judge
    if setup.judge != usual and not (usual and judged_by_llm(info)):
        raise InputError(f"{items.suite} has no judge {setup.judge!r}; run it again")


def judged_by_llm(info: RunInfo) -> bool:
    return str(info.setup.judge).startswith("llm:")
