"""Bottom-up dynamic programming: a loop that computes new answers from its earlier ones."""

import ast
from collections import defaultdict

from skillbench.tasks.code.judge.loops import halves
from skillbench.tasks.code.judge.program import Program, closure
from skillbench.tasks.code.judge.syntax import (
    Loop,
    assignments,
    holder,
    mentions,
    only,
    place,
    same,
    walk,
)
from skillbench.tasks.code.judge.worklists import puts


def recurrence(program: Program) -> bool:
    """A table filled from its other entries, or rolling variables. A running total is neither."""
    if any(halves(loop) for loop in program.loops):
        return False
    folds = [call for call in program.calls(program.nodes, "reduce") if only(ast.Lambda, call.args)]
    return bool(folds) or any(
        _fills_table(program, loop) or _rolls(program, loop) for loop in program.loops
    )


def _fills_table(program: Program, loop: Loop) -> bool:
    nodes = program.reach(loop)
    stores = only(ast.Subscript, (target for target, _ in assignments(nodes)))
    rows = {item.value for item in only(ast.Subscript, nodes)}
    reads: list[tuple[str, ast.expr]] = [
        (holder(item), item)
        for item in only(ast.Subscript, nodes)
        if isinstance(item.ctx, ast.Load) and item not in rows
    ]
    for call in program.calls(nodes, "get"):
        if isinstance(call.func, ast.Attribute) and call.args:
            reads.append(
                (holder(call.func.value), ast.Subscript(call.func.value, call.args[0], ast.Load()))
            )
    for each in nodes:
        if isinstance(each, ast.For | ast.comprehension) and each is not loop:
            reads += [(name, each.iter) for name in mentions(each.iter)]
    grown = {
        holder(call.func.value)
        for call in program.calls(nodes, "append", "add", "update", "extend")
        if isinstance(call.func, ast.Attribute)
    }
    return any(
        name in grown or any(holder(store) == name and not same(store, read) for store in stores)
        for name, read in reads
    )


def _rolls(program: Program, loop: Loop) -> bool:
    """Variables that feed each other, or one that is more than added to: `max(x, best + x)`."""
    nodes = list(walk(loop))
    feeds: dict[str, set[str]] = defaultdict(set)
    for target, value in assignments(nodes):
        name = holder(target)
        feeds[name] |= mentions(value) - {name}
        own = [node for node in walk(value) if place(node) == name]
        if isinstance(target, ast.Name) and own:
            compared = [a for call in program.calls(walk(value), "min", "max") for a in call.args]
            if len(own) > 1 or any(name in mentions(a) for a in only(ast.BinOp, compared)):
                return True
    for call in only(ast.Call, nodes):
        for name, _ in puts(program, [call]):
            feeds[name] |= {each for argument in call.args for each in mentions(argument)} - {name}
    for inner in only(ast.For, nodes):
        for name in mentions(inner.target):
            feeds[name] |= (
                mentions(inner.iter)
                if place(inner.iter) or isinstance(inner.iter, ast.Call)
                else set()
            )
    graph = dict(feeds)
    return any(name in closure(graph[name], lambda n: graph.get(n, ())) for name in graph)
