"""The kinds of argument that the built-in problems are called with.

The arguments of one call share a size, so that a node or a weight always fits its graph.
"""

from collections.abc import Callable, Iterable
from itertools import accumulate, combinations
from typing import Any

from skillbench.tasks.dice import Dice

Draw = Callable[[Dice, int], Any]


def _between(low: int, high: int) -> Draw:
    return lambda dice, _: dice.between(low, high)


def _list(each: Draw, length: int | None = None) -> Draw:
    return lambda dice, size: [each(dice, size) for _ in range(length or size)]


def _string(letters: str, length: int | None = None) -> Draw:
    return lambda dice, size: "".join(dice.pick(letters) for _ in range(length or size))


def _node(dice: Dice, size: int) -> int:
    return dice.between(0, size - 1)


def _subset(dice: Dice, size: int) -> list[int]:
    return sorted(dice.shuffled(range(size))[: dice.between(2, 3)])


def _links(dice: Dice, size: int, spare: int = 0) -> list[list[int]]:
    count = dice.between(size - 3, size) + spare
    return [list(link) for link in dice.shuffled(combinations(range(size), 2))[:count]]


def _two_sided_graph(dice: Dice, size: int) -> list[list[int]]:
    """Links between odd and even nodes only, so that many routes tie for the shortest."""
    links = [[i, j] for i, j in combinations(range(size), 2) if (i + j) % 2 and not dice.one_in(4)]
    return _adjacency(links, size)


def _adjacency(links: list[list[int]], size: int) -> list[list[int]]:
    return [[j for j in range(size) if sorted((i, j)) in links] for i in range(size)]


def _digraph(dice: Dice, size: int) -> list[list[int]]:
    return [[j for j in range(size) if j != i and dice.one_in(4)] for i in range(size)]


def _tree(dice: Dice, size: int) -> list[list[int]]:
    above = {node: _node(dice, node) for node in range(1, size)}
    return [[node for node in above if above[node] == i] for i in range(size)]


def _grid(dice: Dice, tiles: str) -> list[str]:
    cells = "." + _string(tiles, 19)(dice, 0)
    return [cells[start : start + 5] for start in range(0, 20, 5)]


def _jobs(dice: Dice, size: int) -> list[list[int]]:
    ends = accumulate(dice.between(1, 3) for _ in range(size))
    return [[max(0, end - dice.between(1, 6)), end, dice.between(1, 9)] for end in ends]


def _nested(dice: Dice, room: int = 3) -> list[Any]:
    return [
        _nested(dice, room - 1) if room and dice.one_in(2) else dice.between(1, 9)
        for _ in range(dice.between(2, 3))
    ]


def _bracketed(dice: Dice, symbols: str, room: int = 3) -> str:
    return "".join(
        f"({_bracketed(dice, symbols, room - 1)})"
        if room and dice.one_in(3)
        else dice.pick(symbols)
        for _ in range(dice.between(2, 4))
    )


def _prefixed(dice: Dice, leaves: int) -> str:
    if leaves == 1:
        return dice.pick("abc")
    first = dice.between(1, leaves - 1)
    return "*" + _prefixed(dice, first) + _prefixed(dice, leaves - first)


def _indents(dice: Dice, size: int) -> list[int]:
    return list(accumulate(range(size - 1), lambda last, _: dice.between(0, last + 1), initial=0))


def _events(dice: Dice, _: int) -> list[list[Any]]:
    brackets = f"({_bracketed(dice, 'a')})".replace("a", "")
    times = accumulate(dice.between(1, 4) for _ in brackets)
    return [["open" if b == "(" else "close", t] for b, t in zip(brackets, times, strict=True)]


_digit = _between(1, 9)
_MOST_LINKS = 10

INPUTS: dict[str, Draw] = {
    # Numbers
    "size": lambda _, size: size,
    "few": _between(1, 3),
    "two_to_four": _between(2, 4),
    "several": _between(2, 8),
    "amount": _between(6, 18),
    "number": _between(10, 60),
    "mask": _between(1, 31),
    # Lists
    "positives": _list(_digit),
    "short_positives": lambda dice, _: _list(_digit)(dice, dice.between(2, 4)),
    "many_positives": _list(_digit, _MOST_LINKS),
    "signed": _list(_between(-9, 9)),
    "drifting": lambda dice, size: list(accumulate(_list(_between(-2, 4))(dice, size))),
    "with_zeros": _list(lambda dice, _: dice.pick((0, 1, 2, 3, 5))),
    "ascending": lambda dice, size: list(accumulate(dice.between(1, 6) for _ in range(size))),
    "rises": _list(_between(-1, 1), _MOST_LINKS),
    "masks": _list(_between(1, 31), 5),
    "pegs": _list(_between(0, 2), 3),
    "three_counts": _list(_between(0, 4), 3),
    "permutation": lambda dice, size: dice.shuffled(range(size)),
    "short_permutation": lambda dice, _: dice.shuffled(range(4)),
    "board": lambda dice, size: [
        _node(dice, 2 * size) if dice.one_in(4) else square for square in range(2 * size)
    ],
    "triangle": lambda dice, size: [_list(_digit)(dice, row) for row in range(1, size)],
    "spans": _list(lambda dice, size: sorted((_node(dice, size), _node(dice, size)))),
    "offers": _list(_list(_digit, 2), 3),
    "jobs": _jobs,
    # Graphs
    "node": _node,
    "one_node": _list(_node, 1),
    "other_node": lambda dice, size: dice.between(1, size - 1),
    "inner_nodes": lambda dice, size: dice.shuffled(range(1, size))[: dice.between(1, 2)],
    "subsets": _list(_subset, 5),
    "few_subsets": lambda dice, size: _list(_subset, 4)(dice, 2 * size),
    "links": _links,
    "many_links": lambda dice, size: _links(dice, size, spare=2),
    "graph": lambda dice, size: _adjacency(_links(dice, size, dice.pick((0, 2))), size),
    "two_sided_graph": _two_sided_graph,
    "digraph": _digraph,
    "tree": _tree,
    "grid": lambda dice, _: _grid(dice, "...#"),
    "patchy_grid": lambda dice, _: _grid(dice, "." * dice.between(1, 9) + "#"),
    # Strings
    "word": _string("abc"),
    "long_word": _string("abc", 16),
    "short_word": _string("abcd", 5),
    "wide_word": _string("abcdeio"),
    "hyphenated": lambda dice, size: "-".join(_list(_string("abcde", 3), size // 2)(dice, size)),
    "piece": _string("abc", 2),
    "pieces": lambda dice, size: [dice.pick("abc"), *_list(_string("abc", 2), 4)(dice, size)],
    "letter_pairs": _list(_string("abcdeio", 2), 4),
    "wildcard": lambda dice, size: "*".join(_string("abc", 2)(dice, size)) + "*",
    # Nesting
    "nested": lambda dice, _: _nested(dice),
    "shallow": lambda dice, _: _nested(dice, room=0) if dice.one_in(4) else [_nested(dice, room=0)],
    "lettered": lambda dice, _: f"{_bracketed(dice, 'abcd')}({_bracketed(dice, 'abcd', 2)})",
    "numbered": lambda dice, _: _bracketed(dice, "123456789"),
    "prefixed": _prefixed,
    "indents": _indents,
    "events": _events,
}


def draw_call(kinds: Iterable[str], dice: Dice) -> list[Any]:
    size = dice.between(5, 8)
    return [INPUTS[kind](dice, size) for kind in kinds]
