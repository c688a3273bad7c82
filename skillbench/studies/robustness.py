"""Does a gain hold up on `reworded` questions, and on `harder` ones than any in training?"""

from dataclasses import replace

from skillbench.studies import steerability
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.inputs.errors import InputError


def plan(choices: Choices, split: str) -> Plan:
    """On those of the skills that have such items: a sum of single digits cannot be harder."""
    planned = choices.standard_plan(split)
    skills = tuple(s for s in planned.items.skills if planned.suite.docs(s, split, 1, choices.seed))
    if not skills:
        raise InputError(f"none of these skills has {split} items")
    return replace(planned, items=planned.items.model_copy(update={"skills": skills}))


report, plot = steerability.report, steerability.plot
