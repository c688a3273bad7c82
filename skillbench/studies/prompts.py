"""The step that finds the best prompt on validation items, for the arm `prompt`."""

from dataclasses import replace

from skillbench.leaderboard.runs import best_prompt
from skillbench.leaderboard.runs.controls import BEST
from skillbench.studies.plan import Plan, RunPart
from skillbench.tasks.inputs.errors import InputError


def lacks_best_prompt(plan: Plan) -> bool:
    return any(arm.prompt == BEST and not arm.prompts for arm in plan.arms.values())


def choose_best_prompt(plan: Plan, run_part: RunPart) -> Plan:
    """The plan with the styles that validation chooses in every arm that takes the best prompt."""
    if not lacks_best_prompt(plan):
        return plan
    chosen = best_prompt.choose(run_part(best_prompt.PART, validation_plan(plan)), plan.suite)
    arms = {
        name: arm.model_copy(update={"prompts": chosen}) if arm.prompt == BEST else arm
        for name, arm in plan.arms.items()
    }
    return replace(plan, arms=arms)


def validation_plan(plan: Plan) -> Plan:
    """It names no directions, so its run serves every direction set of the model."""
    if "validation" not in plan.suite.splits:
        raise InputError(
            f"{plan.suite.name} has no validation items on which to choose a prompt; "
            "leave the arm prompt out"
        )
    measure = next(arm.measure for arm in plan.arms.values() if arm.prompt == BEST)
    return Plan(
        best_prompt.PART,
        best_prompt.validation_items(plan.items),
        best_prompt.candidates(plan.suite, plan.items.skills, measure),
        plan.protocol,
        score=plan.score,
        own_suite=plan.own_suite,
    )
