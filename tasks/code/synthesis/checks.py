"""The fourth stage: two solutions count if they run, agree, and take the two approaches."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, Field

from skillbench.tasks.code.llm_judge import question
from skillbench.tasks.code.llm_store import digest
from skillbench.tasks.code.pairs import Side, find_pair
from skillbench.tasks.code.synthesis.proposals import FEWEST_INPUTS, Proposal
from skillbench.tasks.code.synthesis.replies import objects_in
from skillbench.tasks.code.synthesis.solutions import Solution
from skillbench.tasks.code.synthesis.workshop import Workshop

TEMPERATURE = 0.2
CONFIDENCE = 0.7

_FORM = 'Reply with JSON alone: {"follows": true or false, "confidence": a number from 0 to 1}'


class _Verdict(BaseModel):
    follows: bool
    confidence: Annotated[float, Field(ge=0, le=1)]


def shared_inputs(solutions: Mapping[Side, Solution]) -> list[int]:
    return sorted(solutions["a"].results.keys() & solutions["b"].results.keys())


def objection(
    workshop: Workshop, proposal: Proposal, solutions: Mapping[Side, Solution]
) -> str | None:
    """Why these are no example, if they are not. The free checks come first."""
    a, b = solutions["a"], solutions["b"]
    shared = shared_inputs(solutions)
    if len(shared) < FEWEST_INPUTS:
        return "did not run"
    if all(a.results[place] is None for place in shared):
        return "returned nothing"
    if any(a.results[place] != b.results[place] for place in shared):
        return "disagreed"
    if a.code == b.code:
        return "approach not confirmed"
    pair, model = find_pair(workshop.plan.pair), workshop.plan.checker
    for side, solution in solutions.items():
        prompt = question((proposal.statement, pair.approach(side), solution.code)) + _FORM
        reply = workshop.ask(f"checks/{digest(model, prompt)}", model, prompt, TEMPERATURE)
        verdicts = objects_in(reply, _Verdict)
        if not verdicts:
            return "unreadable check"
        if not verdicts[-1].follows or verdicts[-1].confidence < CONFIDENCE:
            return "approach not confirmed"
    return None
