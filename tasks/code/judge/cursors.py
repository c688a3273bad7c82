"""Integers that a loop moves: positions in a sequence, and counts."""

import ast
from collections.abc import Sequence

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Loop,
    assignments,
    mentions,
    only,
    options,
    place,
    position,
    steps,
    walk,
)

_RANGES = ("range", "xrange")


def two_pointers(program: Program) -> bool:
    """One loop keeps two positions, and moves at least one of them itself."""
    return any(
        _has_two_pointers(program, loop)
        or _marks_run(loop)
        or _closes_in(loop)
        or _measures_window(program, loop)
        or _follows_two_links(loop)
        for loop in program.loops
    )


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


def _marks_run(loop: Loop) -> bool:
    """`start = end`, an inner loop moves `end`, and then both index the sequence."""
    nodes = walk(loop)
    inner = [node for each in only(ast.While, nodes[1:]) for node in walk(each)]
    indices = _indices(nodes)
    ends = set(map(place, steps(inner, ast.Add, ast.Sub))) & indices
    return any(place(t) in indices and place(value) in ends for t, value in assignments(nodes))


def _closes_in(loop: Loop) -> bool:
    """`while low < high`, and one is stepped up and the other down."""
    rising, falling = (set(map(place, steps(walk(loop), each))) for each in (ast.Add, ast.Sub))
    match loop:
        case ast.While(ast.Compare(ast.Name(one), _, [ast.Name(other)])):
            return bool({one, other} & rising) and bool({one, other} & falling - rising)
    return False


def _measures_window(program: Program, loop: Loop) -> bool:
    """`end - start`, where the loop counts `end` and moves `start`. A mere count would restart."""
    nodes = walk(loop)
    ends = _index(program, loop) if isinstance(loop, ast.For) else set()
    moves = [(t.id, value) for t, value in assignments(nodes) if isinstance(t, ast.Name)]
    starts = {name for name, value in moves if name in mentions(value)}
    starts -= {name for name, value in moves if only(ast.Constant, options(value))}
    return any(
        isinstance(term.op, ast.Sub) and position(term.left) in ends and place(term.right) in starts
        for term in only(ast.BinOp, nodes)
    )


def _follows_two_links(loop: Loop) -> bool:
    """One pointer follows links, by `p.next` or `links[p]`. So does another, or it trails."""
    moves = [(t.id, value) for t, value in assignments(walk(loop)) if isinstance(t, ast.Name)]
    copies = {(name, place(value)) for name, value in moves}
    followers = set()
    for name, value in moves:
        for link in options(value):
            match link:
                case ast.Subscript(_, ast.Name() | ast.Subscript() as key) if name in mentions(key):
                    followers.add(name)
                case ast.Attribute() if name in mentions(link):
                    followers.add(name)
                case ast.Attribute(owner) if (place(owner), name) in copies:  # through a temporary
                    followers.add(place(owner))
    return len(followers) > 1 or any(source in followers for _, source in copies)


def _indices(nodes: Sequence[ast.AST]) -> set[str]:
    """The variables that index or slice something, other than a tally as in `seen[n] += 1`."""
    tallies = {each.target for each in only(ast.AugAssign, nodes)}
    indices = set()
    for item in set(only(ast.Subscript, nodes)) - tallies:
        index = item.slice
        bounds = [index.lower, index.upper] if isinstance(index, ast.Slice) else [index]
        indices |= {position(bound) for bound in bounds if bound}
    return indices


def _index(program: Program, loop: ast.For) -> set[str]:
    """The variable that counts a `for` loop's rounds, if it has one."""
    source = loop.iter
    if isinstance(source, ast.Call) and program.library(source) == "reversed" and source.args:
        source = source.args[0]
    match program.library(source), loop.target:
        case "enumerate", ast.Tuple([index, _]):
            return {place(index)}
        case function, index if function in _RANGES:
            return {place(index)}
    return set()
