"""The third stage: have a problem solved one way, run the code, and have it repaired."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from skillbench.tasks.code import sandbox
from skillbench.tasks.code.llm_store import remembered
from skillbench.tasks.code.pairs import Side, find_pair
from skillbench.tasks.code.responses import find_code
from skillbench.tasks.code.synthesis.proposals import Proposal
from skillbench.tasks.code.synthesis.workshop import Workshop

TEMPERATURE = 0.4
REPAIRS = 2

_PROMPT = """\
{statement}

Solve this in Python with {approach}, not with {other}. Define the function `{entry}`, and use \
only the standard library. Reply with one fenced block of code, with no comments or examples."""
_REPAIR = """

An earlier attempt failed. Correct it, and keep to the approach.
```python
{code}
```
{fault}"""
_NO_CODE = {
    "missing": "The reply defined no function.",
    "cut_off": "The code was cut off. Write less.",
    "unparsable": "The code is not valid Python.",
}


@dataclass(frozen=True)
class Solution:
    code: str
    results: dict[int, Any]
    """By the input's place, for the inputs on which the code ran."""


def solve(workshop: Workshop, name: str, proposal: Proposal, side: Side) -> Solution:
    """The outcome is kept too: run again, code near its time limit could take another course."""
    step = f"solutions/{name}-{side}"
    return remembered(
        workshop.path(step), Solution, partial(_solve, workshop, step, proposal, side)
    )


def _solve(workshop: Workshop, step: str, proposal: Proposal, side: Side) -> Solution:
    """The attempt that ran on the most inputs, since a repair can make things worse."""
    pair = find_pair(workshop.plan.pair)
    approach, other = (pair.a, pair.b) if side == "a" else (pair.b, pair.a)
    prompt = task = _PROMPT.format(
        statement=proposal.statement, approach=approach, other=other, entry=proposal.entry
    )
    attempts = []
    for number in range(1 + REPAIRS):
        reply = workshop.ask(f"{step}-{number}", workshop.plan.writer, prompt, TEMPERATURE)
        code = find_code(reply, proposal.entry)
        results, fault = (
            _try(code.text, proposal) if code.state == "ok" else ({}, _NO_CODE[code.state])
        )
        attempts.append(Solution(code.text, results))
        if fault is None:
            break
        prompt = task + _REPAIR.format(code=code.text, fault=fault)
    return max(attempts, key=lambda attempt: len(attempt.results))


def _try(code: str, proposal: Proposal) -> tuple[dict[int, Any], str | None]:
    """The results and the first fault. A failure ends a run, so the next starts after it."""
    results: dict[int, Any] = {}
    fault = None
    start = 0
    while start < len(proposal.calls):
        outcome = sandbox.run(code, proposal.entry, proposal.calls[start:])
        results.update(enumerate(outcome.results, start))
        start += len(outcome.results)
        if outcome.error is not None and start == len(proposal.calls):
            return {}, outcome.error  # No input is to blame: it left a process behind, say.
        if outcome.error is not None and fault is None:
            arguments = ", ".join(map(repr, proposal.calls[start]))
            fault = f"The call {proposal.entry}({arguments}) failed:\n{outcome.error}"
        start += 1
    return results, fault
