"""The first two stages: ask for problems, and drop those that are too like another."""

import json
import keyword
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, StringConstraints, field_validator

from skillbench.tasks.code.pairs import find_pair
from skillbench.tasks.code.synthesis.plan import BATCH
from skillbench.tasks.code.synthesis.replies import objects_in
from skillbench.tasks.code.synthesis.themes import assignment
from skillbench.tasks.code.synthesis.workshop import Workshop
from skillbench.tasks.inputs.errors import InputError

TEMPERATURE = 0.9
SIMILAR = 0.85
FEWEST_INPUTS, MOST_INPUTS = 2, 8

_PROMPT = """\
Write {count} different Python programming problems. Each must have one natural solution that uses \
{a}, and another that uses {b}.

{assignments}

A statement gives the function's signature and settles every tie and edge case, so that each input \
has exactly one right result. It names no algorithm and hints at none. Arguments and results are \
JSON values. Invent new problems: a well-known exercise in a new setting is of no use.

Reply with one JSON object on each line, and nothing else. "calls" holds five small, valid inputs, \
each a list of the function's arguments:
{{"statement": "...", "entry": "the function's name", "calls": [[first, second], ...]}}"""


class Proposal(BaseModel, frozen=True):
    statement: Annotated[str, StringConstraints(strip_whitespace=True, min_length=20)]
    entry: str
    calls: list[list[Any]]

    @field_validator("entry")
    @classmethod
    def _is_a_name(cls, entry: str) -> str:
        if not entry.isidentifier() or keyword.iskeyword(entry):
            raise ValueError("not a function's name")
        return entry

    @field_validator("calls")
    @classmethod
    def _are_distinct(cls, calls: list[list[Any]]) -> list[list[Any]]:
        """One input given twice is one input."""
        distinct = list({json.dumps(call, allow_nan=False): call for call in calls}.values())
        if len(distinct) < FEWEST_INPUTS:
            raise ValueError("too few inputs")
        return distinct[:MOST_INPUTS]


def propose(workshop: Workshop, batch: int) -> list[Proposal]:
    """The readable problems of one batch, which may be none."""
    pair = find_pair(workshop.plan.pair)
    assignments = "\n".join(
        "{}. Setting: {}. The function returns {}.".format(n + 1, *assignment(batch * BATCH + n))
        for n in range(BATCH)
    )
    prompt = _PROMPT.format(count=BATCH, a=pair.a, b=pair.b, assignments=assignments)
    reply = workshop.ask(f"proposals/{batch:04}", workshop.plan.writer, prompt, TEMPERATURE)
    return objects_in(reply, Proposal)[:BATCH]


class Sieve:
    """Passes an embedding unless it is close to an evaluation problem or to one that passed."""

    def __init__(self, evaluation: Sequence[Sequence[float]]) -> None:
        self._known = [_unit(vector) for vector in evaluation]
        self._evaluation = len(evaluation)

    def objection(self, embedding: Sequence[float]) -> str | None:
        vector = _unit(embedding)
        if any(len(known) != len(vector) for known in self._known):
            raise InputError("the embeddings differ in width; delete the folder work/embeddings")
        for place, known in enumerate(self._known):
            if known @ vector >= SIMILAR:
                return "like an evaluation problem" if place < self._evaluation else "duplicate"
        self._known.append(vector)
        return None


def _unit(vector: Sequence[float]) -> NDArray[np.float64]:
    """Only some servers give unit vectors."""
    if not (length := float(np.linalg.norm(vector))):
        raise InputError("an embedding is all zeros; use another --embedding-model")
    return np.array([value / length for value in vector])
