"""Every control and baseline, by name. Studies, pytest, entry rules and boards all read this.

`random` and `other` have two definitions, and a stored arm says which it used:

| Control | Version 1 | Version 2 |
|---|---|---|
| `random` | an independent Gaussian direction at each block | one rotation of all blocks |
| `other` | the donor with its own settings | the donor at this skill's lengths and blocks |
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from skillbench.leaderboard.runs.records import Arm, RunInfo
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.shots import shot_count
from skillbench.tasks.suite import Suite
from skillbench.tasks.suites import SUITES

BEST = "best"
"""The `prompt` of an arm whose style is chosen on validation."""
LORA = "lora"
OLD_KIND = (
    "Controls of version 1 are not matched to the direction: the blocks of random are "
    "independent, and other has its donor's settings."
)


@dataclass(frozen=True)
class Control:
    description: str
    fields: Mapping[str, Any]
    """How its arm differs from the steered arm, or from `base` if it is not `matched`."""
    matched: bool = False
    """Whether it steers, with the strength, blocks and positions of the steered arm."""


_FLIPPED = Control("the opposite direction", {"flipped": True}, matched=True)
CONTROLS = {
    "base": Control("no steering", {}),
    "random": Control("a random direction", {"random": True, "control_version": 2}, matched=True),
    "flipped": _FLIPPED,
    "opposite": _FLIPPED,
    "other": Control(
        "another skill's direction", {"other": True, "control_version": 2}, matched=True
    ),
    "prompt": Control("the best prompt", {"prompt": BEST}),
    LORA: Control("a LoRA adapter", {"external": LORA}),
}


def named_arm(
    name: str,
    steered: Mapping[str, Arm],
    suite: Suite,
    skills: Iterable[str],
    user_prompts: Mapping[str, str] | None = None,
) -> Arm:
    """The arm that a name stands for, beside the one arm in `steered`, which is under test.

    The name is a control, a style such as `8_shot` or `txt_c`, one of the `user_prompts`, or a
    steered arm with a prompt, such as `own+8_shot`.
    """
    ((steered_name, steered_arm),) = steered.items()
    arms = {steered_name: steered_arm}
    arms |= {
        each: steered_arm.model_copy(update=control.fields)
        for each, control in CONTROLS.items()
        if control.matched
    }
    if name in arms:
        if arms[name].is_control and steered_arm.external:
            raise InputError(
                f"a {steered_arm.external} has no vector whose length and blocks the control "
                f"{name!r} could copy; compare with 'base', or with the result of a control of "
                "your own"
            )
        return arms[name]
    unsteered = Arm(measure=steered_arm.measure)
    if name == LORA:
        return unsteered.model_copy(update=CONTROLS[LORA].fields)
    steering, plus, prompt = name.rpartition("+")
    prompts = _prompts(suite, skills, prompt, user_prompts or {})
    if prompt not in prompts or (plus and steering not in arms):
        raise unknown("arm or control", name, [*arms, *prompts, LORA])
    return arms.get(steering, unsteered).model_copy(update=prompts[prompt])


def _prompts(
    suite: Suite, skills: Iterable[str], asked: str, user_prompts: Mapping[str, str]
) -> dict[str, Mapping[str, Any]]:
    """The fields of each prompt that all of the skills can take."""
    by_skill = [suite.text_prompts(skill) for skill in skills]
    styles = [style for style in by_skill[0] if all(style in each for each in by_skill)]
    if asked not in styles and any(asked in suite.text_prompts(skill) for skill in suite.skills):
        takers = [
            g for g, members in suite.groups.items() if asked in suite.text_prompts(members[0])
        ]
        raise InputError(f"{asked} is for {' and '.join(takers) or 'other'} skills; run only those")
    if suite.takes_shots:
        styles.append(asked if shot_count(asked) else "4_shot")
    return (
        {style: {"prompt": style} for style in ("base", *styles)}
        | {"prompt": {"prompt": suite.best_prompt or BEST}}
        | {name: {"user_prompt": text} for name, text in user_prompts.items()}
    )


def is_reserved(name: str) -> bool:
    """Whether a control or a built-in prompt has this name, in any letter case."""
    styles = {
        style
        for suite in SUITES.values()
        for skill in suite.skills
        for style in suite.text_prompts(skill)
    }
    return name.lower() in {*CONTROLS, *styles, "commonest"} or bool(shot_count(name.lower()))


def as_version_1(arm: Arm) -> Arm:
    """The same control as release 0140502 stored it. Any other arm stays as it is."""
    select = "other" if arm.other else arm.select
    return arm.model_copy(update={"select": select, "other": None, "control_version": None})


def is_version_1(arm: Arm) -> bool:
    return (arm.random or arm.select == "other") and not arm.control_version


def prompt_arm(info: RunInfo) -> str | None:
    """The name of the run's arm that has the best prompt, if it has one."""
    fixed = SUITES[info.items.suite].best_prompt if info.items.suite in SUITES else None
    return next((name for name in ("prompt", fixed) if name in info.arms), None)
