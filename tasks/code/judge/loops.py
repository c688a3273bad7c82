"""What loops cost: one pass, a pass within a pass, or a range that is halved."""

import ast

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Comprehension,
    Function,
    Loop,
    assignments,
    integer,
    mentions,
    only,
    place,
    walk,
)

_BISECTIONS = ("bisect", "bisect_left", "bisect_right", "searchsorted")
_SCANS = ("sum", "min", "max", "any", "all", "set", "sorted", "Counter", "prod")


def iteration(program: Program) -> bool:
    """Any loop or comprehension."""
    return any(isinstance(node, Loop | Comprehension) for node in program.nodes)


def hashing(program: Program) -> bool:
    """A pass that the library makes, to build a set or counts."""
    return bool(program.calls(program.nodes, "set", "Counter", "fromkeys", "accumulate"))


def sorting(program: Program) -> bool:
    """The input is sorted, or goes through a heap. Putting the answer in order is not this."""
    inputs = {each.arg for each in only(ast.arg, walk(program.entry))}
    for call in program.calls(program.nodes, "sort", "sorted"):
        subject = call.func.value if isinstance(call.func, ast.Attribute) else call
        if mentions(subject) & inputs and not call.keywords:
            return True
    return bool(program.calls(program.nodes, "heappop"))


def binary_search(program: Program) -> bool:
    """`bisect`, or a loop or tail recursion that moves a bound to the midpoint."""
    return (
        bool(program.calls(program.nodes, *_BISECTIONS))
        or any(_narrows(loop) for loop in only(ast.While, program.loops))
        or any(_recurses_on_half(program, function) for function in program.functions)
    )


def monotonic_stack(program: Program) -> bool:
    """An inner loop discards from a container while its end compares badly with the new item."""
    for loop in only(ast.While, program.loops):
        popped = {
            place(call.func.value)
            for call in program.calls(walk(loop), "pop", "popleft")
            if isinstance(call.func, ast.Attribute)
        }
        ends = [item for item in only(ast.Subscript, walk(loop)) if integer(item.slice) in {0, -1}]
        if popped & {place(item.value) for item in ends}:
            return True
    return False


def nested_scan(program: Program) -> bool:
    """Each round of a loop starts a scan afresh: as a loop, or inside `sum`, `index` or `in`."""
    if program.calls(program.nodes, "combinations", "permutations", "product"):
        return True
    for outer in program.nodes:
        if isinstance(outer, Loop) and not _bounded(program, outer):
            parts: list[ast.AST] = [*outer.body]
        elif isinstance(outer, Comprehension) and not _bounded(program, outer.generators[0]):
            first = outer.generators[0]
            parts = [*first.ifs, *(n for n in ast.iter_child_nodes(outer) if n is not first)]
        else:
            continue
        nodes = list(dict.fromkeys(node for part in parts for node in program.reach(part)))
        if any(_scans(program, node, outer, nodes) for node in nodes):
            return True
    return False


def halves(loop: Loop) -> bool:
    """The loop takes a logarithmic number of rounds: `n //= 2`, or `i -= i & -i`."""
    return isinstance(loop, ast.While) and any(
        place(target) in mentions(loop.test) & mentions(value)
        and (_halved(value) or only(ast.BitAnd, walk(value)))
        for target, value in assignments(walk(loop))
    )


def _scans(program: Program, node: ast.AST, outer: ast.AST, nodes: list[ast.AST]) -> bool:
    match node:
        case ast.For() | ast.comprehension():
            return not _bounded(program, node) and not _is_item(program, node.iter, outer)
        case ast.While():
            return _restarts(program, node, nodes)
        case ast.Compare(_, [ast.In() | ast.NotIn()], [container]):
            return _is_sequence(program, container)
        case ast.Call(ast.Attribute(container)) if program.library(node) in {"index", "count"}:
            return not _bounded(program, container) and not _is_item(program, container, outer)
        case ast.Call(_, [argument]) if program.library(node) in _SCANS:
            return _is_sequence(program, argument) and not _is_item(program, argument, outer)
    return False


def _bounded(program: Program, node: ast.AST) -> bool:
    """Of a size that the input does not change, as the four directions or the 26 letters."""
    match node:
        case ast.For(iter=source) | ast.comprehension(iter=source):
            return _bounded(program, source)
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return bool(items)
        case ast.Name() | ast.Attribute() if values := program.values(place(node)):
            return all(
                isinstance(v, ast.expr) and not mentions(v) and bool(only(ast.Constant, walk(v)))
                for v in values
            )
    return isinstance(node, ast.expr) and not mentions(node)


def _is_item(program: Program, source: ast.expr, outer: ast.AST) -> bool:
    """`source` is the outer loop's own item, as a word among words: together they are one pass."""
    heads = outer.generators if isinstance(outer, Comprehension) else only(ast.For, [outer])
    items = {name for head in heads for name in mentions(head.target)}
    match source:
        case ast.Subscript(_, index):
            return place(index) in items
        case ast.Call(_, [inner]) if program.library(source) != "range":
            return _is_item(program, inner, outer)
    return bool(program.origins(place(source)) & items)


def _is_sequence(program: Program, node: ast.expr) -> bool:
    """A slice, the input or a list, as opposed to a set or a dictionary."""
    origins = program.origins(place(node))
    values = [node, *(value for origin in origins for value in program.values(origin))]
    if any(
        isinstance(value, ast.Set | ast.SetComp) or program.library(value) == "set"
        for value in values
    ):
        return False
    inputs = {each.arg for each in only(ast.arg, walk(program.entry))}
    return bool(origins & inputs) or any(
        (isinstance(value, ast.Subscript) and isinstance(value.slice, ast.Slice))
        or (isinstance(value, ast.List) and not value.elts)
        for value in values
    )


def _restarts(program: Program, loop: ast.While, outer: list[ast.AST]) -> bool:
    """The loop's cursor is set anew in each outer round, and the outer loop does not skip ahead."""
    if halves(loop) or _narrows(loop):
        return False
    inside = set(walk(loop))
    moved = {
        place(target)
        for target, value in assignments(inside)
        if isinstance(target, ast.Name)
        and place(target) in mentions(value)
        and not only(ast.Subscript, walk(value))
    }
    around = [(place(t), v) for t, v in assignments(n for n in outer if n not in inside)]
    reset = {name for name, value in around if name in moved and name not in mentions(value)}
    reset |= moved & {each.arg for each in only(ast.arg, outer)}
    if (moved & mentions(loop.test)) - reset:
        return False
    seeds = {each for name, value in around if name in reset for each in mentions(value)}
    skips = any(name in seeds - reset and mentions(value) & reset for name, value in around)
    starts_run = any(
        only(ast.NotIn, walk(branch.test)) and only(ast.In, walk(loop.test))
        for branch in only(ast.If, program.ancestors(loop))
    )
    return bool(reset) and not skips and not starts_run


def _halved(value: ast.expr) -> bool:
    return any(
        (type(term.op), integer(term.right)) in {(ast.FloorDiv, 2), (ast.Div, 2), (ast.RShift, 1)}
        for term in only(ast.BinOp, walk(value))
    )


def _midpoints(root: ast.AST) -> set[str]:
    return {place(target) for target, value in assignments(walk(root)) if _halved(value)}


def _narrows(loop: ast.While) -> bool:
    middles = _midpoints(loop)
    return any(
        place(target) in mentions(loop.test) - middles and mentions(value) & middles
        for target, value in assignments(walk(loop))
    )


def _recurses_on_half(program: Program, function: Function) -> bool:
    """Each call is the whole answer. A segment tree or a merge sort combines two."""
    again = [c for c in only(ast.Call, walk(function)) if function in program.targets(c.func)]
    return bool(again) and all(
        mentions(call) & _midpoints(function)
        and isinstance(next(program.ancestors(call)), ast.Return | ast.IfExp)
        for call in again
    )
