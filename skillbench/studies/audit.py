"""The runs that an audit needs. `leaderboard/reports/audit.py` reads its answers from them."""

from dataclasses import replace

from skillbench.leaderboard.runs.studies import STUDIES, ranked_study
from skillbench.studies import robustness, side_effects
from skillbench.studies.plan import Choices, Plan
from skillbench.studies.runner import where_possible
from skillbench.tasks.suite import Suite
from skillbench.tasks.suites import SUITES, suite_of


def plans(choices: Choices, *, drift: bool = True) -> list[Plan]:
    """The run on the test items comes first. Each is named by its study.

    Without chosen skills, those of the suite that have a direction are audited.
    """
    suite = _suite(choices)
    covered = [skill for skill in suite.skills if skill in choices.directions]
    choices = replace(choices, suite=suite, skills=choices.skills or covered or None)
    main = _main(choices, ranked_study(suite.name))
    plain, planned = replace(choices, prompts={}), [main]
    for split in robustness.SPLITS:
        if split in suite.splits and any(suite.docs(s, split, 1, 0) for s in main.items.skills):
            planned.append(robustness.plan(plain, split))
    if drift:
        planned.append(side_effects.on_everyday_prompts(plain, main.items.skills))
    return planned


def _suite(choices: Choices) -> Suite:
    if choices.suite:
        return choices.suite
    built_in = {skill for suite in SUITES.values() for skill in suite.skills}
    named = choices.skills or [name for name in choices.directions if name in built_in]
    suites = {suite_of(skill) for skill in named}
    return next((suite for name, suite in SUITES.items() if name in suites), SUITES["math"])


def _main(choices: Choices, study: str) -> Plan:
    """With the arms that a board needs, the best prompt, and `other` if there is another skill."""
    plan = choices.standard_plan(study)
    arms = [*STUDIES[study].needed, plan.suite.best_prompt or "prompt", *choices.prompts]
    return where_possible(plan.narrowed([*arms, "other"]), ["other"])
