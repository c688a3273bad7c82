"""The stages in order, and the rounds that top up.

A resumed run starts from the beginning, and finds every step that was paid for in its folder. No
step depends on which thread was first, so it reaches the same steps again.
"""

import shutil
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from skillbench.tasks.code import sandbox
from skillbench.tasks.code.llm import ServerError, in_parallel
from skillbench.tasks.code.pairs import Side
from skillbench.tasks.code.problems import problems_by_name
from skillbench.tasks.code.synthesis import checks
from skillbench.tasks.code.synthesis.budget import CapReachedError
from skillbench.tasks.code.synthesis.plan import BATCH, Plan, batches_for
from skillbench.tasks.code.synthesis.proposals import Proposal, Sieve, propose
from skillbench.tasks.code.synthesis.solutions import Solution, solve
from skillbench.tasks.code.synthesis.workshop import Workshop, open_workshop
from skillbench.tasks.code.training.examples import Example, write_examples

ROUNDS = 5

_SIDES: tuple[Side, ...] = ("a", "b")
_Candidate = tuple[str, Proposal]


@dataclass(frozen=True)
class Result:
    examples: list[Example]
    rejected: dict[str, int]
    """The number of problems, by reason."""
    spent: float
    """Dollars, over all runs in the folder."""
    ending: Literal["target", "cap", "rounds"]


@dataclass
class _Tally:
    """Threads add to it as they finish, so a run that the cap ends keeps what it has."""

    accepted: list[Example] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)


def synthesize(plan: Plan, output: Path) -> Result:
    """Write up to `plan.target` examples to `output`. This runs a model's code in the sandbox."""
    tally = _Tally()
    ending: Literal["target", "cap", "rounds"]
    with open_workshop(plan, output) as workshop:
        sandbox.strongest_level()  # Its warning, or its refusal, comes before any spending.
        try:
            _rounds(workshop, tally)
            ending = "target" if len(tally.accepted) == plan.target else "rounds"
        except CapReachedError:
            ending = "cap"
        if examples := sorted(tally.accepted, key=lambda example: example.id):
            write_examples(examples, output)
    rejected = dict(sorted(Counter(tally.rejected).items()))
    return Result(examples, rejected, workshop.budget.spent, ending)


def _rounds(workshop: Workshop, tally: _Tally) -> None:
    plan = workshop.plan
    evaluation = [
        wording for problem in problems_by_name().values() for wording in problem.wordings
    ]
    sieve = Sieve(workshop.embed(evaluation))  # First, as many servers have no embeddings.
    batches = range(0)
    for _ in range(ROUNDS):
        batches = range(batches.stop, batches.stop + batches_for(plan.target - len(tally.accepted)))
        waiting = _candidates(workshop, batches, sieve, tally)
        # No more are solved at once than are missing, so none is paid for and then not needed.
        while wave := waiting[: plan.target - len(tally.accepted)]:
            del waiting[: len(wave)]
            work = partial(_affordable, workshop, tally)
            if not all(in_parallel(work, wave, plan.workers, "solve and verify")):
                raise CapReachedError
        if len(tally.accepted) == plan.target:
            return


def _candidates(
    workshop: Workshop, batches: range, sieve: Sieve, tally: _Tally
) -> list[_Candidate]:
    def embedded(batch: int) -> list[tuple[Proposal, list[float]]]:
        proposals = propose(workshop, batch)
        vectors = workshop.embed([p.statement for p in proposals]) if proposals else []
        return list(zip(proposals, vectors, strict=True))

    plan = workshop.plan
    proposed = in_parallel(embedded, batches, plan.workers, "propose")
    if batches.start == 0 and not any(proposed):
        raise _nothing_proposed(workshop)
    candidates = []
    for batch, readable in zip(batches, proposed, strict=True):
        tally.rejected += ["unreadable proposal"] * (BATCH - len(readable))
        for place, (proposal, vector) in enumerate(readable):
            if objection := sieve.objection(vector):
                tally.rejected.append(objection)
            else:
                candidates.append((f"{batch:04}-{place}", proposal))
    return candidates


def _nothing_proposed(workshop: Workshop) -> ServerError:
    """The replies are put aside, or the next run would find them and fail again."""
    aside = workshop.folder / "unreadable"
    shutil.rmtree(aside, ignore_errors=True)
    (workshop.folder / "proposals").rename(aside)
    return ServerError(
        f"{workshop.plan.writer} proposed no readable problem (its replies are in {aside}); "
        "use a stronger --model, or raise --max-tokens"
    )


def _affordable(workshop: Workshop, tally: _Tally, candidate: _Candidate) -> bool:
    """The cap must not cancel the rest of the wave: some of it may be paid for already."""
    try:
        _work_out(workshop, tally, candidate)
    except CapReachedError:
        return False
    return True


def _work_out(workshop: Workshop, tally: _Tally, candidate: _Candidate) -> None:
    name, proposal = candidate
    solutions: dict[Side, Solution] = {s: solve(workshop, name, proposal, s) for s in _SIDES}
    if objection := checks.objection(workshop, proposal, solutions):
        tally.rejected.append(objection)
        return
    pair = workshop.plan.pair
    example = Example(
        id=f"{pair}/synthesized/{name}",
        pair=pair,
        problem=f"synthesized/{name}",
        split="train",
        statement=proposal.statement,
        entry=proposal.entry,
        a=solutions["a"].code,
        b=solutions["b"].code,
        calls=[proposal.calls[place] for place in checks.shared_inputs(solutions)],
    )
    tally.accepted.append(example)
