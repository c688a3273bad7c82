"""From the arguments of `evaluate` to a plan. Bad ones are refused before a model is loaded."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

from torch import nn

from skillbench.defaults import UNNAMED
from skillbench.evaluation.methods import Method, as_directions, as_external, by_name, is_context
from skillbench.exchange import open_directions
from skillbench.interventions.settings import Settings
from skillbench.leaderboard.runs.controls import CONTROLS, named_arm
from skillbench.leaderboard.runs.records import Arm, Items
from skillbench.leaderboard.runs.studies import STUDIES, ranked_study
from skillbench.studies.plan import Choices, Plan
from skillbench.studies.runner import where_possible
from skillbench.studies.side_effects import on_everyday_prompts
from skillbench.tasks.inputs.columns import Columns
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.inputs.tables import Data
from skillbench.tasks.own_task import read_task
from skillbench.tasks.protocols import find_protocol
from skillbench.tasks.suites import SUITES, Suite, find_suite, skill_names, suite_of

CONTEXT_MANAGER = "context manager"
"""The `Arm.external` of a method that steers by code of its own."""

Names = str | Iterable[str]


def chosen_suite(data: "Data | None", columns: Columns, suite: str | Suite | None) -> Suite | None:
    if data is None:
        if columns:
            raise InputError("columns= names the columns of data=; give that too")
        if isinstance(suite, Suite) and SUITES.get(suite.name) is not suite:
            return replace(suite, source=suite.source or "Python")  # so that it is never ranked
        return find_suite(suite) if isinstance(suite, str) else suite
    if suite is not None:
        raise InputError("data= is a suite of its own; leave suite= out")
    return read_task(data, columns)


def tested_plan(
    method: Method,
    model: str | nn.Module,
    revision: str,
    *,
    suite: Suite | None,
    skills: Names | None,
    prompts: Mapping[str, str] | None,
    select: str,
    settings: Settings,
    quick: bool,
    protocol: str,
    max_new_tokens: int | None,
    split: str,
    limit: int | None,
) -> Plan:
    """A plan whose one arm is the arm under test."""
    rules = find_protocol(protocol)
    for name, count in (("the limit", limit), ("max_new_tokens", max_new_tokens)):
        if count is not None and not (isinstance(count, int) and count >= 1):
            raise InputError(f"{name} is {count!r}; give a whole number, 1 or more")
    if quick and max_new_tokens:
        raise InputError("quick=True generates nothing; leave max_new_tokens out")
    if isinstance(method, str | os.PathLike):
        method = open_directions(method, model, revision=revision, layers=settings.layers)
    chosen = None if skills is None else skill_names(_listed(skills), suite)
    served = list(by_name(method, ())) if select == "own" else []
    suite = suite or _built_in_suite(chosen, served)
    study = _study(suite, select)
    among = STUDIES[study].skills(suite)
    chosen = chosen or [skill for skill in among if skill in served] or list(among)
    items = _items(suite, chosen, split, limit or suite.limit(rules))
    if max_new_tokens and max_new_tokens != suite.budget(rules):
        name = f"{rules.name} at {max_new_tokens} tokens"  # so it compares only with its like
        rules = replace(rules, name=name, max_new_tokens=max_new_tokens)
    plan = Plan(study, items, {}, rules, own_suite=suite)
    arm = Arm(measure="likelihood" if quick else "response")
    if is_context(method):
        if settings != Settings() or select != "own":
            raise InputError(
                "a context manager steers in its own way; "
                "leave out select, alpha, scale, layers, positions and operation"
            )
        external = as_external(by_name(method, items.skills), items.skills, model)
        plan = replace(plan, externals={CONTEXT_MANAGER: external})
        arm = arm.model_copy(update={"external": CONTEXT_MANAGER})
    else:
        named = by_name(method, _names_for_lone_direction(plan, select))
        directions = as_directions(named, model, revision, settings.layers)
        plan = replace(plan, directions=directions)
        arm = Choices(directions, settings).arm(select, measure=arm.measure)
    tested = {str(STUDIES[study].arm): arm}
    return replace(replace(plan, arms=tested).with_prompts(_checked(prompts or {})), arms=tested)


def arm_beside(tested: Plan, name: str) -> Arm:
    """The control or the prompt of this name, matched to the one arm of a `tested_plan`."""
    return named_arm(name, tested.arms, tested.suite, tested.items.skills, tested.prompts)


def with_arms(tested: Plan, arms: Names | None) -> Plan:
    """With `base` and these arms. By default they are those of the study's that it can have."""
    study, optional = STUDIES[tested.study], []
    if arms is None:
        matched = [name for name in study.arms if name in CONTROLS and CONTROLS[name].matched]
        arms = [name for name in study.arms if tested.directions or name not in matched]
        optional = [name for name in matched if name in arms and name not in study.needed]
        arms += tested.prompts
    names = ["base", *tested.arms, *_listed(arms)]
    plan = replace(tested, arms={name: arm_beside(tested, name) for name in names})
    return where_possible(plan.narrowed(names), optional)


def side_effects_plan(tested: Plan, limit: int | None) -> Plan:
    """The study on the everyday prompts, for the one arm of a `tested_plan`."""
    (arm,) = tested.arms.values()
    if tested.directions is None:
        raise InputError(
            "drift cannot be measured inside a context manager, where the unsteered model is out "
            "of reach; give the method as directions, with an operation"
        )
    choices = Choices(tested.directions, Settings.parse(**arm.settings), limit=limit)
    return on_everyday_prompts(choices, tested.items.skills, str(arm.select))


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _built_in_suite(chosen: list[str] | None, served: list[str]) -> Suite:
    """That of the chosen skills, or else the first in which a skill has a direction."""
    if chosen:
        suite, *others = dict.fromkeys(map(suite_of, chosen))
        if others:
            raise InputError(f"the skills mix {suite} and {others[0]}; evaluate each suite alone")
        return SUITES[suite]
    for candidate in SUITES.values():
        if not set(served).isdisjoint(candidate.skills):
            return candidate
    raise InputError("the directions do not say what to run; give skills=, data= or suite=")


def _study(suite: Suite, select: str) -> str:
    """The suite's ranked study that steers with `select`, or else its usual one."""
    for name, study in STUDIES.items():
        if study.needed and suite.name in study.suites and study.select == select:
            return name
    return ranked_study(suite.name)


def _items(suite: Suite, chosen: list[str], split: str, limit: int | None) -> Items:
    if split not in suite.splits:
        raise unknown("split", split, suite.splits)
    if not (skills := [skill for skill in suite.skills if skill in chosen]):
        raise InputError(f"{suite.name} has no skills; name another suite")
    if empty := [skill for skill in skills if not suite.docs(skill, split, 1, 0)]:
        raise InputError(f"{empty[0]} has no {split} items; drop the skill")
    return Items.of(suite, skills, splits=(split,), limit=limit)


def _names_for_lone_direction(plan: Plan, select: str) -> list[str]:
    """It stands for each item's own direction, so that an item's sign holds for it too."""
    names = [doc.get("direction") or doc["skill"] for doc in plan.items.docs(plan.suite)]
    return names if select == "own" and "composed" not in names else [UNNAMED]


def _checked(prompts: Mapping[str, str]) -> Mapping[str, str]:
    if not isinstance(prompts, Mapping) or not all(
        isinstance(name, str) and isinstance(text, str) and text.strip()
        for name, text in prompts.items()
    ):
        raise InputError("prompts= maps names to texts, such as {'brief': 'Be brief.'}")
    return prompts
