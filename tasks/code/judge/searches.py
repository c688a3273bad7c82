"""Kinds of search: depth first, breadth first, cheapest first, from both ends."""

import ast
from collections import Counter
from typing import get_args

from skillbench.tasks.code.judge.containers import puts, takes
from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Function,
    Loop,
    assignments,
    conditions,
    holder,
    integer,
    mentions,
    only,
    place,
    steps,
    stores,
    walk,
)
from skillbench.tasks.code.judge.worklists import Order, rounds, worklists


def stack(program: Program) -> bool:
    """Last in, first out."""
    return bool(worklists(program, "stack"))


def queue(program: Program) -> bool:
    """First in, first out, item by item or level by level."""
    return bool(worklists(program, "queue", "levels"))


def recursive_queue(program: Program) -> bool:
    """A function calls itself once, with its queue or with the whole next level."""
    return any(isinstance(each.loop, Function) for each in worklists(program, "queue", "levels"))


def exhausted_queue(program: Program) -> bool:
    """A loop runs until its queue is empty. A rolling row or window never is."""
    return any(
        each.name
        in mentions(each.loop.test if isinstance(each.loop, ast.While) else each.loop.iter)
        for each in worklists(program, "queue", "levels")
        if isinstance(each.loop, Loop)
    )


def monotonic_stack(program: Program) -> bool:
    """One stack lasts through a loop, which pushes to it and discards from it in an inner loop."""
    for each in worklists(program, "stack", "queue"):
        inner = [
            loop for loop in only(ast.While, program.reach(each.loop)) if loop is not each.loop
        ]
        nodes = [node for loop in inner for node in walk(loop)]
        discarded = dict(takes(program, nodes)).keys() - dict(puts(program, nodes)).keys()
        renewed = {place(target) for target, _ in assignments(only(ast.Assign, walk(each.loop)))}
        if each.name in discarded - renewed:
            return True
    return False


def kahn(program: Program) -> bool:
    """A worklist's loop lowers a count for each successor, and tests it. Any order will do."""
    for loop in {each.loop for each in worklists(program, *get_args(Order))}:
        nodes = program.reach(loop)
        successors = mentions(*(each.target for each in only(ast.For, nodes)))
        lowered = steps(nodes, ast.Sub) + program.receivers(nodes, "remove", "discard")
        counts = {holder(i) for i in only(ast.Subscript, lowered) if mentions(i.slice) & successors}
        if counts & mentions(*conditions(nodes)):
            return True
    return False


def cheapest_first(program: Program) -> bool:
    """A priority queue, or a choice of the best entry of a table that the same loop updates."""
    return bool(worklists(program, "priority")) or any(
        _selects_best(program, loop) for loop in rounds(program)
    )


def two_frontiers(program: Program) -> bool:
    """One loop advances two worklists with a start each, or one that starts with two items."""
    searches = worklists(program, "queue", "levels", "priority", "unordered")
    for loop in {each.loop for each in searches}:
        outside = set(program.outside(loop))
        names = program.aliases(each.name for each in searches if each.loop is loop)
        frontiers = {name.removesuffix("[]") for name in names}
        starts = {name for name, _ in puts(program, list(outside))} & frontiers
        for name in frontiers:
            seeds = [_seeds(value) for value in program.values(name) if value in outside]
            if 2 in seeds:
                return True
            starts |= {name} if any(seeds) else set()
        if len(starts) > 1 and not _in_step(program, starts, program.reach(loop)):
            return True
        if frontiers & _set_up_twice(program, loop):
            return True
    return False


def _set_up_twice(program: Program, loop: Loop | Function) -> set[str]:
    """The attributes of a class of which two objects are made outside the loop."""
    calls = only(ast.Call, program.outside(loop))
    made = Counter(place(call.func) for call in calls)
    twice = [each for name, each in program.classes.items() if made[name] == 2]
    return {place(node) for each in twice for node in ast.walk(each) if place(node).startswith(".")}


def _seeds(value: ast.expr) -> int:
    """How many items a worklist starts with. An unknown number counts as one."""
    match value:
        case ast.List([_, ast.Constant(None)]):  # the mark for the end of a level
            return 1
        case ast.List(items) | ast.Set(items) | ast.Tuple(items) | ast.Dict(values=items):
            return len(items)
        case ast.Call(_, []) | ast.Name() | ast.Attribute() | ast.Subscript() | ast.Constant():
            return 0
        case ast.Call(_, [ast.List() | ast.Set() | ast.Tuple() as items]):
            return _seeds(items)
    return 1


def _in_step(program: Program, names: set[str], nodes: list[ast.AST]) -> bool:
    """One block adds to them all: they hold the fields of one queue, such as rows and columns."""
    blocks = (node.body for node in nodes if isinstance(node, ast.If | Loop))
    added = (puts(program, [each.value for each in only(ast.Expr, block)]) for block in blocks)
    return any(names <= dict(accesses).keys() for accesses in added)


def _selects_best(program: Program, loop: Loop | Function) -> bool:
    nodes = program.reach(loop)
    updated = program.aliases([*map(holder, stores(nodes)), *dict(puts(program, nodes))])
    firsts = [item.value for item in only(ast.Subscript, nodes) if integer(item.slice) == 0]
    searched: list[ast.AST] = [*program.calls(firsts, "sorted"), *program.calls(nodes, "argmin")]
    located = program.calls(nodes, "index", "remove", "discard", "next")
    for call in program.calls(nodes, "min", "max"):
        match call.args:
            case [ast.GeneratorExp(ast.Tuple()) | ast.ListComp(ast.Tuple())]:
                searched.append(call)
            case [_] if located or any(each.arg == "key" for each in call.keywords):
                searched += [call, *program.callees(call)]
    searched += [scan for scan in only(ast.For, nodes) if scan is not loop and _keeps_best(scan)]
    return bool(program.aliases(mentions(*searched)) & updated)


def _keeps_best(scan: ast.For) -> bool:
    """`if cost[v] < cost[best]: best = v`, or the same with the best cost in a variable."""
    for branch in only(ast.If, walk(scan)):
        kept = {place(t): v for t, v in assignments(branch.body) if isinstance(t, ast.Name)}
        if any(place(value) in mentions(scan.target) for value in kept.values()) and any(
            isinstance(test.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            and mentions(test) & kept.keys()
            for test in only(ast.Compare, walk(branch.test))
        ):
            return True
    return False
