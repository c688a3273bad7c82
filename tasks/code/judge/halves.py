"""Loops and recursion that take a logarithmic number of steps."""

import ast

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Function,
    Loop,
    assignments,
    conditions,
    integer,
    mentions,
    only,
    place,
    walk,
)

_HALVES = {(ast.FloorDiv, 2), (ast.Div, 2), (ast.RShift, 1)}


def binary_search(program: Program) -> bool:
    """`bisect`, or a loop or tail recursion that probes a sequence and keeps half the range."""
    return (
        bool(program.calls(program.nodes, "bisect", "bisect_left", "bisect_right", "searchsorted"))
        or any(narrows(loop) or _strides(loop) for loop in only(ast.While, program.loops))
        or any(_recurses_on_half(program, function) for function in program.functions)
    )


def halves(loop: Loop) -> bool:
    """A binary search, `n //= 2` as in repeated squaring, or a Fenwick tree's `i -= i & -i`."""
    if not isinstance(loop, ast.While):
        return False
    bitwise = {place(t) for t, value in assignments(walk(loop)) if only(ast.BitAnd, walk(value))}
    return narrows(loop) or bool((_halved(loop) | bitwise) & mentions(loop.test))


def _halved(root: ast.AST) -> set[str]:
    """The variables that are given half of something."""
    return {
        place(target)
        for target, value in assignments(walk(root))
        for term in only(ast.BinOp, walk(value))
        if (type(term.op), integer(term.right)) in _HALVES
    }


def narrows(loop: ast.While) -> bool:
    """A bound that the loop tests is moved to the midpoint."""
    middles = _halved(loop)
    bounds = mentions(*conditions(walk(loop))) - middles
    return any(place(t) in bounds and mentions(v) & middles for t, v in assignments(walk(loop)))


def _strides(loop: ast.While) -> bool:
    """A sequence is probed one stride ahead, and the stride is halved."""
    probes = [item for test in conditions(walk(loop)) for item in only(ast.Subscript, walk(test))]
    sums = [item.slice for item in probes if isinstance(item.slice, ast.BinOp)]
    return bool(_halved(loop) & mentions(loop.test) & mentions(*sums))


def _recurses_on_half(program: Program, function: Function) -> bool:
    """Each call is the whole answer. A segment tree or a merge sort combines two."""
    calls = program.self_calls(function)
    return bool(calls) and all(
        mentions(call) & _halved(function)
        and isinstance(next(program.ancestors(call)), ast.Return | ast.IfExp)
        for call in calls
    )
