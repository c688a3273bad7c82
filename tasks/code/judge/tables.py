"""Bottom-up dynamic programming: a loop that computes new answers from its earlier ones."""

import ast
from collections import defaultdict

from skillbench.tasks.code.judge.halves import halves, narrows
from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.recursion import recursive
from skillbench.tasks.code.judge.syntax import (
    Comprehension,
    Loop,
    assignments,
    closure,
    conditions,
    holder,
    mentions,
    only,
    place,
    same,
    steps,
    walk,
)


def recurrence(program: Program) -> bool:
    """A table filled from its other entries, or rolling variables. A running total is neither."""
    if any(only(ast.Lambda, call.args) for call in program.calls(program.nodes, "reduce")):
        return True
    lookups = set(filter(narrows, only(ast.While, program.loops)))
    other = {*recursive(program), *filter(halves, program.loops)} - lookups
    return any(
        _feeds_itself(program, loop)
        or _feed_each_other(program, loop)
        or _carries_best(program, loop)
        for loop in program.loops
        if loop not in lookups and other.isdisjoint(program.reach(loop))
    )


def _feeds_itself(program: Program, loop: Loop) -> bool:
    nodes = program.reach(loop)
    tested = [node for test in conditions(nodes) for node in walk(test)]
    for target, value in assignments(nodes):
        if isinstance(target, ast.Subscript):
            sources = tested if isinstance(value, ast.Constant) else program.reach(value)
            if _reads_other_entry(target, sources):
                return True
        elif _builds_on(program, place(target), value):
            return True
    return any(
        holder(table) in {place(node) for each in arguments for node in program.reach(each)} - {""}
        for table, arguments in _additions(program, loop)
    )


def _reads_other_entry(entry: ast.Subscript, nodes: list[ast.AST]) -> bool:
    """The table is read elsewhere than at `entry`, which a mere tally never does."""
    own: set[ast.AST] = set()
    for node in nodes:
        match node:
            case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
                if same(table, entry.value) and same(key, entry.slice):
                    own.update(walk(table))
    return any(place(node) == holder(entry) and node not in own for node in nodes)


def _builds_on(program: Program, name: str, value: ast.expr) -> bool:
    """`value` makes more of `name` than a running total or a record does.

    Such are `bits | bits << x`, `max(x, here + x)`, `max(0, here) + x` and a new row.
    """
    nodes = walk(value)
    compared = [argument for call in program.calls(nodes, "min", "max") for argument in call.args]
    rows = [node for node in nodes if isinstance(node, Comprehension)]
    helped = [call for call in only(ast.Call, nodes) if program.targets(call.func)]
    computed = compared if isinstance(value, ast.BinOp) else only(ast.BinOp, compared)
    return sum(place(node) == name for node in nodes) > 1 or name in mentions(
        *computed, *rows, *helped
    )


def _feed_each_other(program: Program, loop: Loop) -> bool:
    """A cycle of two or more variables. One that passes through a quotient is greedy change."""
    feeds: dict[str, set[str]] = defaultdict(set)
    for target, value in assignments(walk(loop)):
        if not only(ast.FloorDiv, walk(value)) or isinstance(target, ast.Subscript):
            feeds[holder(target)] |= mentions(value)
    for table, arguments in _additions(program, loop):
        feeds[holder(table)] |= mentions(*arguments)
    for inner in only(ast.For, walk(loop)):
        for name in mentions(inner.target):
            feeds[name] |= mentions(inner.iter)
    return any(
        name in closure(sources - {name}, lambda each: feeds.get(each, ()))
        for name, sources in feeds.items()
    )


def _carries_best(program: Program, loop: Loop) -> bool:
    """A record is kept of a value that each round extends or gives up, as in Kadane's algorithm."""
    nodes = walk(loop)
    records = [
        (place(target), value)
        for target, value in assignments(nodes)
        if place(target) in mentions(*program.calls(walk(value), "min", "max"))
    ]
    records += [
        (place(target), value)
        for branch in only(ast.If, nodes)
        for target, value in assignments(branch.body)
        if isinstance(test := branch.test, ast.Compare)
        and all(any(same(a, b) for a in (test.left, *test.comparators)) for b in (target, value))
    ]
    branches = [node for each in only(ast.If, nodes) for node in (*each.body, *each.orelse)]
    restarted = {place(t) for t, value in assignments(branches) if place(t) not in mentions(value)}
    carried = dict(records).keys() | (restarted & set(map(place, steps(nodes, ast.Add))))
    return any(mentions(value) & (carried - {name}) for name, value in records)


def _additions(program: Program, loop: Loop) -> list[tuple[ast.expr, list[ast.expr]]]:
    uses = program.uses(program.reach(loop))
    growing = {"append", "appendleft", "insert", "extend", "add", "update"}
    return [(table, arguments) for method, table, arguments in uses if method in growing]
