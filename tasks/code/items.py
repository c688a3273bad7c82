"""The evaluation items, each a problem in one wording and one situation, and their prompts."""

from dataclasses import asdict, dataclass
from typing import cast

from skillbench.tasks.code.pairs import DIRECTIONS, PAIRS, Side
from skillbench.tasks.code.problems import Problem, problems, wide_problems
from skillbench.tasks.inputs.errors import unknown
from skillbench.tasks.protocols import LITE, PAPER
from skillbench.tasks.suite import Doc

VERSION = 1
"""Rises with any change to the published items, their prompts, their tests or the scoring."""
WIDE_VERSION = 2
"""The version of the wide suite, which rises by the same rule."""

BUDGETS = {PAPER.name: PAPER.max_new_tokens, LITE.name: 512}
"""The token budget of each protocol. Code needs more than `lite` gives to a math answer."""

STYLES = ("base", "named")
SIGNS: dict[Side, int] = {"a": 1, "b": -1}

_INSTRUCTION = (
    "Write a Python function for the problem below, in the way that best suits the situation. "
    "Reply with the code only, in one code block, with no explanation and no tests."
)

# The pair with no direction of its own. Its `a` is also a stack, so the signs carry over.
_STEERED_WITH = {"stack_vs_counter": "stack_vs_recursion"}


class CodeDoc(Doc):
    """An `Item` as plain data."""

    pair: str
    target: Side
    problem: str
    category: str
    entry: str


@dataclass(frozen=True)
class Item:
    id: str
    skill: str
    direction: str
    pair: str
    """The pair that is judged. It is `direction`, except for valid parentheses."""
    sign: int
    target: Side
    """The side of `pair` that the situation favours."""
    problem: str
    fact: str
    category: str
    split: str
    question: str
    entry: str

    def as_dict(self) -> CodeDoc:
        return cast(CodeDoc, asdict(self))


def items(skill: str | None = None, *, limit: int | None = None) -> list[Item]:
    """The first `limit` of the 72 published items, of one direction or of all.

    Signs alternate, and every problem comes up in its first wording before any comes up again.
    """
    if skill is not None and skill not in DIRECTIONS:
        raise unknown("skill", skill, DIRECTIONS)
    every = (_item(p, wording, side) for wording in (0, 1) for p in problems() for side in SIGNS)
    return [item for item in every if skill in (None, item.skill)][:limit]


def wide_items(skill: str, split: str = "test", *, limit: int | None = None) -> list[Item]:
    """The first `limit` items of one direction in the wide suite. Signs alternate."""
    every = [_item(problem, 0, side) for problem in wide_problems(skill, split) for side in SIGNS]
    return every[:limit]


def prompt(item: Item, style: str = "base") -> str:
    """The words that items share come first, so that an engine can compute them once."""
    if style not in STYLES:
        raise unknown("prompt", style, STYLES)
    named = [f"Use {PAIRS[item.pair].approach(item.target)}."] if style == "named" else []
    return "\n\n".join([_INSTRUCTION, item.question, *named])


def _item(problem: Problem, wording: int, target: Side) -> Item:
    direction = _STEERED_WITH.get(problem.pair, problem.pair)
    return Item(
        id=f"{direction}/{problem.split}/{problem.name}-{wording}{target}",
        skill=direction,
        direction=direction,
        pair=problem.pair,
        sign=SIGNS[target],
        target=target,
        problem=problem.name,
        fact=problem.name,
        category=problem.category,
        split=problem.split,
        question=f"Problem: {problem.wordings[wording]}\n\n"
        f"Signature: def {problem.signature}\n\n"
        f"Situation: {problem.situations[target]}",
        entry=problem.entry,
    )
