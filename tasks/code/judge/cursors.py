"""Integers that a loop moves: positions in a sequence, and counts."""

import ast

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Loop,
    assignments,
    mentions,
    only,
    place,
    position,
    steps,
)

_RANGES = ("range", "xrange")


def two_pointers(program: Program) -> bool:
    """One loop keeps two positions, and moves at least one of them itself."""
    return any(_has_two_pointers(program, loop) for loop in program.loops)


def grouping(program: Program) -> bool:
    """The library finds the runs, so the code keeps no position at all."""
    return bool(program.calls(program.nodes, "groupby", "finditer", "findall", "sub"))


def counter(program: Program) -> bool:
    """A loop steps a number that is not its place in the input, or the library counts."""
    if program.calls(program.nodes, "count", "accumulate", "Counter", "sum"):
        return True
    reads = [item for item in only(ast.Subscript, program.nodes) if isinstance(item.ctx, ast.Load)]
    indices = mentions(*(item.slice for item in reads))
    return any(
        name not in indices and not any(map(_is_text_or_list, program.values(name)))
        for loop in program.loops
        for name in map(place, steps(program.reach(loop), ast.Add, ast.Sub))
    )


def _is_text_or_list(value: ast.expr) -> bool:
    match value:
        case ast.List() | ast.Constant(str()):
            return True
    return False


def _has_two_pointers(program: Program, loop: Loop) -> bool:
    """Both index a sequence, or they leapfrog, or they are subtracted and mark a position.

    A `for` over the items is a position too, beside one that lasts from round to round.
    """
    nodes = program.reach(loop)
    counted = {name for each in only(ast.For, nodes) for name in _index(program, each)}
    stepped = set(map(place, steps(nodes, ast.Add, ast.Sub)))
    named = [(t.id, value) for t, value in assignments(nodes) if isinstance(t, ast.Name)]
    stepped |= {name for name, value in named if stepped & mentions(*program.callees(value))}
    copies = {(name, position(value)) for name, value in named}
    marks = {(name, source) for name, source in copies if source in counted | stepped}
    earlier = {place(target) for target, _ in assignments(program.outside(loop))}
    moved = stepped | {name for name, _ in marks if name in earlier}
    positions = _indices(nodes) & (counted | moved)
    if any((source, name) in copies and source in positions - {name} for name, source in marks):
        return True
    spans = [{name, source} for name, source in marks if name != source]
    bookmarks = {name for name, source in marks if source in counted} & earlier
    for term in (term for term in only(ast.BinOp, nodes) if isinstance(term.op, ast.Sub)):
        ends = {position(term.left), position(term.right)}
        if (ends & (positions | counted) and ends in spans) or len(ends & bookmarks) == 2:
            return True
    own = positions - counted
    walks_items = isinstance(loop, ast.For) and program.library(loop.iter) not in _RANGES
    return bool(own) and (len(positions) > 1 or (walks_items and bool(own & earlier)))


def _indices(nodes: list[ast.AST]) -> set[str]:
    """The variables that index or slice something, other than a tally as in `seen[n] += 1`."""
    tallies = {each.target for each in only(ast.AugAssign, nodes)}
    found = set()
    for item in set(only(ast.Subscript, nodes)) - tallies:
        index = item.slice
        bounds = [index.lower, index.upper] if isinstance(index, ast.Slice) else [index]
        found |= {position(bound) for bound in bounds if bound}
    return found


def _index(program: Program, loop: ast.For) -> set[str]:
    match program.library(loop.iter), loop.target:
        case "enumerate", ast.Tuple([index, _]):
            return {place(index)}
        case function, index if function in _RANGES:
            return {place(index)}
    return set()
