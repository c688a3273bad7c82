"""From a pair's 15 problems to its 200 examples."""

from collections.abc import Iterator
from itertools import chain, count, islice

from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.code.training.examples import SPLITS, Example
from skillbench.tasks.code.training.inputs import draw_call
from skillbench.tasks.code.training.problems import Problem, arguments, problems, themes, variations
from skillbench.tasks.code.training.variants import Variant, vary
from skillbench.tasks.dice import Dice
from skillbench.tasks.inputs.errors import InputError, unknown

VERSION = 1
"""Rises with any change to the examples."""

SIZES = {"train": 104, "validation": 30, "test": 66}
_TEST_PROBLEMS = 5
_CALLS = 12

# Of a problem's shuffled themes, validation gets three that training never sees it in.
_THEMES = {"train": slice(3, None), "validation": slice(3), "test": slice(None)}


def examples(pair: str, split: str | None = None, *, limit: int | None = None) -> list[Example]:
    """The first `limit` examples of a split, or of all three in turn.

    A split takes its problems in rotation, so a leading slice covers as many as it can.
    """
    if pair not in DIRECTIONS:
        raise unknown("pair with training data", pair, DIRECTIONS)
    if split is not None and split not in SPLITS:
        raise unknown("split", split, SPLITS)
    if limit is not None and limit < 0:
        raise InputError(f"the limit is {limit}; give 0 or more")
    streams = (_stream(pair, name) for name in ([split] if split else SPLITS))
    return list(islice(chain.from_iterable(streams), limit))


def _stream(pair: str, split: str) -> Iterator[Example]:
    deck = Dice(pair, VERSION).shuffled(problems(pair))
    hand = deck[:_TEST_PROBLEMS] if split == "test" else deck[_TEST_PROBLEMS:]
    rounds = zip(*(_variants(pair, problem, split) for problem in hand), strict=True)
    for number, variant in enumerate(islice(chain.from_iterable(rounds), SIZES[split])):
        problem = variant.problem
        dice = Dice(pair, problem.name, "calls", VERSION)
        yield Example(
            id=f"{pair}/{split}/{number}",
            pair=pair,
            problem=problem.name,
            split=split,
            statement=variant.statement,
            entry=variant.entry,
            a=variant.solution(problem.a),
            b=variant.solution(problem.b),
            calls=[draw_call(arguments(problem).values(), dice) for _ in range(_CALLS)],
        )


def _variants(pair: str, problem: Problem, split: str) -> Iterator[Variant]:
    """Endless variants of a problem: the split's themes in rotation, with new framings each lap."""
    order = Dice(pair, problem.name, VERSION)
    split_themes = order.shuffled(themes(problem))[_THEMES[split]]
    framings = order.shuffled(variations().framings[problem.returns])
    dice = Dice(pair, problem.name, split, VERSION)
    for lap in count():
        for turn, theme in enumerate(split_themes, start=lap):
            yield vary(problem, theme, framings[turn % len(framings)], dice)
