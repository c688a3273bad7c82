"""What the worklists make of a search: depth first, breadth first, cheapest first, from both ends."""

import ast

from skillbench.tasks.code.judge.program import Program, closure
from skillbench.tasks.code.judge.syntax import (
    Loop,
    assignments,
    holder,
    integer,
    mentions,
    only,
    place,
    steps,
    walk,
)
from skillbench.tasks.code.judge.worklists import Order, puts, worklists


def stack(program: Program) -> bool:
    """Last in, first out: a list that is popped or changed at its top, or an array with a top."""
    return bool(_loops(program, "stack")) or any(_has_top(program, loop) for loop in program.loops)


def queue(program: Program) -> bool:
    """First in, first out, item by item or level by level."""
    return bool(_loops(program, "queue", "levels"))


def cheapest_first(program: Program) -> bool:
    """A priority queue, or a scan for the least entry of a table that the same loop updates."""
    return bool(_loops(program, "priority")) or any(
        _selects_least(program, loop) for loop in program.loops
    )


def kahn(program: Program) -> bool:
    """A vertex joins the worklist when its count runs out. Which end it leaves by is no matter."""
    for loop in program.loops:
        nodes = program.reach(loop)
        if not any(worklist.loop is loop for worklist in worklists(program)):
            continue
        lowered = {
            holder(target)
            for target, operator, amount in steps(nodes)
            if isinstance(target, ast.Subscript)
            and isinstance(operator, ast.Sub)
            and integer(amount) == 1
        }
        lowered |= {
            holder(call.func.value)
            for call in program.calls(nodes, "remove", "discard")
            if isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Subscript)
        }
        for branch in only(ast.If, nodes):
            if mentions(branch.test) & lowered and any(puts(program, list(walk(branch)))):
                return True
    return False


def two_frontiers(program: Program) -> bool:
    """One loop advances two worklists, each of which was given a start of its own."""
    for loop in _loops(program, "queue", "levels", "priority"):
        inside = set(program.reach(loop))
        outside = [node for node in program.nodes if node not in inside]
        frontiers = {
            origin.replace("[]", "")
            for worklist in worklists(program)
            if worklist.loop is loop
            for origin in program.origins(worklist.name)
        }
        starts = {name for name, _ in puts(program, outside)} & frontiers
        for target, value in assignments(outside):
            if holder(target) in frontiers and not place(value) and mentions(value) - {".deque"}:
                starts.add(holder(target))
                indexed = any(
                    w.loop is loop and "[]" in "".join(program.origins(w.name))
                    for w in worklists(program)
                )
                if indexed and isinstance(value, ast.List | ast.Tuple | ast.Dict):
                    if len(value.values if isinstance(value, ast.Dict) else value.elts) == 2:
                        return True
        if len(starts) > 1:
            return True
    return False


def _loops(program: Program, *orders: Order) -> list[Loop]:
    return closure((each.loop for each in worklists(program) if each.order in orders), lambda _: ())


def _has_top(program: Program, loop: Loop) -> bool:
    nodes = program.reach(loop)
    grown = {name for name, end in puts(program, nodes) if end == "back"}
    moves = {(place(t), type(op)) for t, op, amount in steps(nodes) if integer(amount) == 1}
    for target, _ in assignments(nodes):
        if isinstance(target, ast.Subscript):
            top = place(target.slice)
            if {(top, ast.Add), (top, ast.Sub)} <= moves:
                return True
            if integer(target.slice) == -1 and place(target.value) in grown:
                return True
    return False


def _selects_least(program: Program, loop: Loop) -> bool:
    nodes = program.reach(loop)
    updated = {holder(t) for t, _ in assignments(nodes) if isinstance(t, ast.Subscript)}
    updated |= {name for name, _ in puts(program, nodes)}
    updated = {origin for name in updated for origin in program.origins(name)}

    def reads_updated(node: ast.AST) -> bool:
        return any(program.origins(name) & updated for name in mentions(node))

    if any(len(call.args) == 1 and reads_updated(call) for call in program.calls(nodes, "min")):
        return True
    for scan in only(ast.For, nodes):
        for branch in only(ast.If, walk(scan)) if scan is not loop else ():
            chosen = {
                place(target)
                for target, value in assignments(branch.body)
                if isinstance(target, ast.Name) and mentions(value)
            }
            for test in only(ast.Compare, walk(branch.test)):
                ordered = isinstance(test.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
                picks = any(
                    mentions(v) & mentions(scan.target) for _, v in assignments(branch.body)
                )
                if (
                    ordered
                    and picks
                    and chosen & mentions(test)
                    and (reads_updated(test) or reads_updated(scan.iter))
                ):
                    return True
    return False
