"""Every suite behind one interface. A *doc* is an item as plain data, as lm-eval has it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from skillbench.tasks import math, transfer
from skillbench.tasks.code import items as code
from skillbench.tasks.code.pairs import DIRECTIONS, Side
from skillbench.tasks.errors import InputError, unknown
from skillbench.tasks.math.prompts import LEAD, boxed_answer
from skillbench.tasks.protocols import Protocol
from skillbench.tasks.scoring import score

Doc = Mapping[str, Any]
Result = dict[str, Any]
"""A record's `scores`, and what was `extracted` from the response."""


@dataclass(frozen=True, kw_only=True)
class Suite:
    version: int
    skills: Sequence[str]
    docs: Callable[[str, str, int | None, int], Sequence[Doc]]
    """From a skill, a split, a limit and a seed."""
    prompt: Callable[[Doc, str], str]
    """The user's message in a style, such as `base`."""
    score: Callable[[Doc, str], Result]
    metric: str
    """The headline among its scores."""
    reply: Callable[[Doc], tuple[str, str]] | None = None
    """A right response in two parts: what leads up to the answer, and the rest."""
    judge: str | None = None
    limits: Mapping[str, int | None] = field(default_factory=dict)
    """Items for each skill, under the protocols where it differs from theirs."""
    budgets: Mapping[str, int] = field(default_factory=dict)
    """New tokens, likewise."""

    def limit(self, protocol: Protocol) -> int | None:
        return self.limits.get(protocol.name, protocol.items_per_skill)

    def budget(self, protocol: Protocol) -> int:
        return self.budgets.get(protocol.name, protocol.max_new_tokens)


def _math_docs(skill: str, split: str, limit: int | None, seed: int) -> list[Doc]:
    return [item.as_dict() for item in math.items(skill, split, limit=limit, seed=seed)]


def _boxed_score(doc: Doc, response: str) -> Result:
    result = score(response, doc["answer"], doc["kind"], operands=doc.get("operands"))
    return {"scores": result.metrics(), "extracted": result.extracted}


def _boxed_reply(doc: Doc) -> tuple[str, str]:
    return LEAD, boxed_answer(doc["answer"], doc["kind"]) + "}."


def _code_docs(pair: str, split: str, limit: int | None, _seed: int) -> list[Doc]:
    if split != "test":
        return _exercise_docs(pair, split, ("a", "b"), limit)
    return [item.as_dict() for item in code.items(pair, limit=limit)]


def _exercise_docs(pair: str, split: str, sides: Sequence[Side], limit: int | None) -> list[Doc]:
    from skillbench.tasks.code.exercises import exercises

    return [item.as_dict() for item in exercises(pair, split, sides, limit)]


def _code_prompt(doc: Doc, style: str) -> str:
    """lm-eval's docs have more fields than an item."""
    return code.prompt(code.Item(**{f.name: doc[f.name] for f in fields(code.Item)}), style)


def _code_score(doc: Doc, response: str) -> Result:
    from skillbench.tasks.code.scoring import judged

    return {"scores": judged(doc, response)}


_CODE = Suite(
    version=code.VERSION,
    skills=DIRECTIONS,
    docs=_code_docs,
    prompt=_code_prompt,
    score=_code_score,
    metric="match",
    judge="structural",
    limits=dict.fromkeys(code.BUDGETS),
    budgets=code.BUDGETS,
)

SUITES = {
    "math": Suite(
        version=math.VERSION,
        skills=tuple(math.SKILLS),
        docs=_math_docs,
        prompt=lambda doc, style: math.prompt(math.Item(**doc), style),
        score=_boxed_score,
        metric="acc",
        reply=_boxed_reply,
    ),
    "transfer": Suite(
        version=transfer.VERSION,
        skills=tuple(transfer.BENCHMARKS),
        docs=lambda name, split, limit, _seed: transfer.docs(name, split)[:limit],
        prompt=transfer.prompt,
        score=_boxed_score,
        metric="acc",
        reply=_boxed_reply,
        limits={"paper": None},
    ),
    "code": _CODE,
    "exercises": replace(
        _CODE,
        docs=lambda pair, split, limit, _seed: _exercise_docs(pair, split, ("a",), limit),
        limits={},
    ),
}
_GROUPS: Mapping[str, Iterable[str]] = {
    "atomic": math.ATOMIC,
    "composite": math.COMPOSITE,
    "code": DIRECTIONS,
}


def find_suite(name: str) -> Suite:
    if name not in SUITES:
        raise unknown("suite", name, SUITES)
    return SUITES[name]


def skill_names(names: Iterable[str]) -> list[str]:
    """Each named skill once, of any suite, with the names of groups spelt out."""
    spelt_out = [member for name in names for member in _GROUPS.get(name, [name])]
    if not spelt_out:
        raise InputError("no skill is named; name at least one")
    return [name for name in dict.fromkeys(spelt_out) if suite_of(name)]


def suite_of(skill: str) -> str:
    """The first suite that has this skill."""
    for name, suite in SUITES.items():
        if skill in suite.skills:
            return name
    raise unknown("skill", skill, (skill for suite in SUITES.values() for skill in suite.skills))
