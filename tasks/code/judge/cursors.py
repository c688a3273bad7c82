"""Integers that a loop moves: positions in a sequence, and counts."""

import ast

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Loop,
    assignments,
    mentions,
    only,
    place,
    steps,
    walk,
)


def two_pointers(program: Program) -> bool:
    """One loop keeps two positions, and moves at least one of them itself."""
    return any(_has_two_pointers(program, loop) for loop in program.loops)


def grouping(program: Program) -> bool:
    """The library finds the runs, so the code keeps no position at all."""
    return bool(program.calls(program.nodes, "groupby", "finditer", "findall", "sub"))


def counter(program: Program) -> bool:
    """A number that a loop steps and that is then tested, or symbols counted by the library."""
    if program.calls(program.nodes, "count", "accumulate", "Counter"):
        return True
    indices = {n for item in only(ast.Subscript, program.nodes) for n in mentions(item.slice)}
    return any(
        place(target) not in indices
        and not any(_is_text_or_list(value) for value in program.values(place(target)))
        for loop in program.loops
        for target, _, _ in steps(program.reach(loop))
    )


def _is_text_or_list(value: ast.expr) -> bool:
    return isinstance(value, ast.List) or (
        isinstance(value, ast.Constant) and isinstance(value.value, str)
    )


def _has_two_pointers(program: Program, loop: Loop) -> bool:
    nodes = program.reach(loop)
    counted = {name for each in only(ast.For, nodes) for name in _index(program, each)}
    stepped = {place(target) for target, _, _ in steps(nodes)}
    follows = {
        (place(target), _position(value))
        for target, value in assignments(nodes)
        if isinstance(target, ast.Name) and _position(value) in counted | stepped
    }
    inside = set(nodes)
    kept = {place(t) for t, _ in assignments(n for n in program.nodes if n not in inside)}
    moved = stepped | {name for name, _ in follows if name in kept}
    cursors = counted | moved
    positions = set()
    for item in only(ast.Subscript, nodes):
        index = item.slice
        bounds = [index.lower, index.upper] if isinstance(index, ast.Slice) else [index]
        positions |= {_position(bound) for bound in bounds if bound} & cursors
    positions |= counted
    marks = cursors | {name for name, _ in follows}
    for term in only(ast.BinOp, nodes):
        ends = {_position(term.left), _position(term.right)}
        related = any({name, source} == ends for name, source in follows)
        if isinstance(term.op, ast.Sub) and len(ends & marks) == 2 and ends & positions and related:
            return True
    walks_items = isinstance(loop, ast.For) and not _index(program, loop)
    return bool(positions & moved - counted) and len(positions) + walks_items > 1


def _index(program: Program, loop: ast.For) -> set[str]:
    match program.library(loop.iter), loop.target:
        case ("range" | "xrange", index) | ("enumerate", ast.Tuple([index, _])):
            return {place(index)}
    return set()


def _position(node: ast.expr) -> str:
    """The variable in `i`, `i + 1` or `i - 1`."""
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant()):
            return _position(left)
    return place(node)
