"""The runs that an audit needs. `leaderboard/reports/audit.py` reads its answers from them."""

from collections.abc import Collection
from dataclasses import replace

from skillbench.leaderboard.runs.companions import FURTHER_SPLITS
from skillbench.leaderboard.runs.studies import STUDIES, ranked_study
from skillbench.studies import robustness, side_effects
from skillbench.studies.plan import Choices, Plan
from skillbench.studies.runner import where_possible


def plans(choices: Choices, *, drift: bool = True) -> list[Plan]:
    """The run on the test items comes first. Each is named by its study.

    Without chosen skills, those of the suite that have a direction are audited.
    """
    choices = choices.led_by_directions("steerability")
    assert choices.suite
    study = ranked_study(choices.suite.name)
    main = with_audit_arms(choices.standard_plan(study), [*STUDIES[study].needed, *choices.prompts])
    suite, plain, planned = main.suite, replace(choices, prompts={}), [main]
    for split in FURTHER_SPLITS:
        if split in suite.splits and any(suite.docs(s, split, 1, 0) for s in main.items.skills):
            planned.append(robustness.plan(plain, split))
    if drift:
        planned.append(side_effects.on_everyday_prompts(plain, main.items.skills))
    return planned


def with_audit_arms(plan: Plan, arms: Collection[str]) -> Plan:
    """With `arms`, the best prompt, and `other` if there is another skill's direction to take."""
    named = plan.suite.best_prompt in arms and not plan.suite.source  # `prompt_arm` will find it
    return where_possible(plan.narrowed([*arms, *["prompt"] * (not named), "other"]), ["other"])
