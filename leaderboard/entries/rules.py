"""What a run must be to go on a board: which items, and which arms under which names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skillbench.leaderboard.entries.splits import check_not_test
from skillbench.leaderboard.runs.records import Arm, RunInfo, first_difference
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.math import COMPOSITE
from skillbench.tasks.protocols import PROTOCOLS
from skillbench.tasks.suites import find_suite


@dataclass(frozen=True)
class Rules:
    suite: str
    arm: str
    """The one that is ranked."""
    select: str
    prompts: tuple[str, ...] = ()
    """The text arms that the run must have."""
    more_prompts: tuple[str, ...] = ()
    skills: tuple[str, ...] | None = None
    """Those that it applies to, if not all of the suite's."""
    any_mix: bool = False
    """Its items have no direction of their own, so any expression may take `select`'s place."""

    @property
    def needed(self) -> tuple[str, ...]:
        return ("base", *self.prompts, self.arm, "random")

    def arms(self, settings: Mapping[str, Any], select: str | None = None) -> dict[str, Arm]:
        """Every arm that the run may have. The controls are as strong as the ranked arm."""
        select = select if self.any_mix and select else self.select
        steered = Arm(select=select, settings=dict(settings))
        return {
            style: Arm(prompt=style) for style in ("base", *self.prompts, *self.more_prompts)
        } | {
            self.arm: steered,
            "random": steered.model_copy(update={"random": True}),
            "flipped": steered.model_copy(update={"flipped": True}),
            "opposite": steered.model_copy(update={"flipped": True}),
            "other": steered.model_copy(update={"select": "other"}),
        }


RANKED = {
    "steerability": Rules("math", "own", "own"),
    "composition": Rules("math", "vec", "composed", ("txt_c", "txt_cot"), skills=tuple(COMPOSITE)),
    "transfer": Rules(
        "transfer", "own", "own", ("4_shot",), ("1_shot", "2_shot", "3_shot"), any_mix=True
    ),
    "personalization": Rules("code", "own", "own", ("named",)),
}
"""By study. An entry may hold runs of other studies too, which are on no board."""


def check_ranked(info: RunInfo, directions_sha256: str | None) -> None:
    rules, source = RANKED[info.study], info.directions
    if source is None or source.sha256 != directions_sha256:
        raise InputError("it was run with another direction file; submit it with that one")
    check_not_test(source.split, source.tuned_on)
    _check_conditions(info, rules)
    if missing := [name for name in rules.needed if name not in info.arms]:
        raise InputError(f"it lacks the arm {missing[0]}; `skillbench submit` runs what is missing")
    allowed = rules.arms(info.arms[rules.arm].settings, info.arms[rules.arm].select)
    for name, arm in info.arms.items():
        if name not in allowed:
            raise InputError(f"no board has an arm {name!r}; run it again without")
        if found := first_difference(arm.model_dump(), allowed[name].model_dump()):
            raise InputError(f"the arm {name} is not what its name says ({found}); run it again")


def _check_conditions(info: RunInfo, rules: Rules) -> None:
    """The benchmark's own items, under conditions that a maintainer can set up again."""
    items, setup = info.items, info.setup
    if (items.suite, items.splits, items.seed) != (rules.suite, ("test",), 0):
        raise InputError(f"its board takes the test split of {rules.suite} at seed 0; run that")
    if setup.protocol not in PROTOCOLS or setup.system_prompt or "," in setup.prompt_format:
        raise InputError(
            f"its protocol ({setup.protocol}), system prompt or prompt format is its own; "
            f"run {' or '.join(PROTOCOLS)} unchanged"
        )
    usual = find_suite(rules.suite).judge
    if setup.judge != usual and not (usual and judged_by_llm(info)):
        raise InputError(f"{rules.suite} has no judge {setup.judge!r}; run it again")


def judged_by_llm(info: RunInfo) -> bool:
    return str(info.setup.judge).startswith("llm:")
