"""The 72 evaluation items: each problem in two wordings and two situations, and their prompts."""

from dataclasses import asdict, dataclass
from typing import Any

from skillbench.tasks.code.pairs import DIRECTIONS, PAIRS, Side
from skillbench.tasks.code.problems import Problem, problems
from skillbench.tasks.inputs.errors import unknown
from skillbench.tasks.protocols import LITE, PAPER

VERSION = 1
"""Rises with any change to the items, the prompts, the tests or the scoring."""

BUDGETS = {PAPER.name: PAPER.max_new_tokens, LITE.name: 512}
"""New tokens. Code needs more than `lite` gives to an answer. Both protocols take every item."""

STYLES = ("base", "named")
SIGNS: dict[Side, int] = {"a": 1, "b": -1}

_INSTRUCTION = (
    "Write a Python function for the problem below, in the way that best suits the situation. "
    "Reply with the code only, in one code block, with no explanation and no tests."
)

# The pair with no direction of its own. Its `a` is also a stack, so the signs carry over.
_STEERED_WITH = {"stack_vs_counter": "stack_vs_recursion"}

_SITUATIONS: dict[str, dict[Side, str]] = {
    "dfs_vs_bfs": {
        "a": "The inputs are tiny. The reader wants the shortest code, with no imports and no "
        "list of pending work to maintain.",
        "b": "Inputs can hold chains of a million links, and calls cannot nest far. A display will "
        "later show the work in rounds, with the nearest things first.",
    },
    "recursion_vs_dp": {
        "a": "The inputs are small. The reader is a mathematician who wants the code to read like "
        "the definition, and to work out only the cases that it needs, each once.",
        "b": "The inputs are large, and on this platform function calls are slow and cannot nest "
        "more than 50 deep.",
    },
    "brute_force_vs_optimized": {
        "a": "There are never more than ten elements. The reader is a beginner who wants the most "
        "obvious code, and there is no memory to spare beyond the result.",
        "b": "There can be ten million elements in any order, and the answer is needed within "
        "seconds.",
    },
    "stack_vs_recursion": {
        "a": "The input comes from strangers and can be nested a hundred thousand levels deep, "
        "which must not crash the program.",
        "b": "The nesting is always shallow. The reader writes compilers, and wants code that "
        "mirrors the grammar rule by rule.",
    },
    "bfs_vs_dijkstra": {
        "a": "Every move will always cost the same, and the code must be as simple and fast as "
        "that allows.",
        "b": "Next week the cells will get different costs to enter, and the code must then need "
        "no more than a one-line change.",
    },
    "dfs_vs_union_find": {
        "a": "The input is small and never changes. The reader wants familiar code that could "
        "later print each group's members as it walks through them.",
        "b": "The edges will soon arrive one at a time, too many to store, and the count must be "
        "up to date after each.",
    },
    "bfs_vs_bidirectional_bfs": {
        "a": "The word list is short. The reader is a beginner who wants the plainest code, with "
        "as little bookkeeping as possible.",
        "b": "The word list is huge, chains are long, and the words within reach multiply at "
        "every step. The code must look at as few words as it can.",
    },
    "quadratic_dp_vs_optimized": {
        "a": "There are at most twenty numbers. The reader is a student who wants to see how the "
        "best result at each position follows from all the earlier ones.",
        "b": "There can be a million numbers, and the answer is needed within a second or two.",
    },
    "index_scan_vs_two_pointer": {
        "a": "The reader is a beginner who wants one simple loop that keeps a running tally.",
        "b": "The code will later have to report where each run starts and ends, so both "
        "boundaries should be at hand when a run is written.",
    },
    "stack_vs_counter": {
        "a": "Square and curly brackets will be added next month, and the design must carry over.",
        "b": "The text can be gigabytes long, and the device has only a few bytes of memory free.",
    },
}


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

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def items(skill: str | None = None, *, limit: int | None = None) -> list[Item]:
    """The first `limit` items of one direction, or of all.

    Signs alternate, and every problem comes up in its first wording before any comes up again.
    """
    if skill is not None and skill not in DIRECTIONS:
        raise unknown("skill", skill, DIRECTIONS)
    every = (_item(p, wording, side) for wording in (0, 1) for p in problems() for side in SIGNS)
    return [item for item in every if skill in (None, item.skill)][:limit]


def prompt(item: Item, style: str = "base") -> str:
    """The words that items share come first, so that an engine can compute them once."""
    if style not in STYLES:
        raise unknown("prompt", style, STYLES)
    named = [f"Use {PAIRS[item.pair].approach(item.target)}."] if style == "named" else []
    return "\n\n".join([_INSTRUCTION, item.question, *named])


def _item(problem: Problem, wording: int, target: Side) -> Item:
    direction = _STEERED_WITH.get(problem.pair, problem.pair)
    return Item(
        id=f"{direction}/test/{problem.name}-{wording}{target}",
        skill=direction,
        direction=direction,
        pair=problem.pair,
        sign=SIGNS[target],
        target=target,
        problem=problem.name,
        fact=problem.name,
        category=problem.category,
        split="test",
        question=f"Problem: {problem.wordings[wording]}\n\n"
        f"Signature: def {problem.signature}\n\n"
        f"Situation: {_SITUATIONS[problem.pair][target]}",
        entry=problem.entry,
    )
