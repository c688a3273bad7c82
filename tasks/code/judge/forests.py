"""Union-find: a table of parents that is followed to a root, and written to join two sets."""

import ast

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Function,
    assignments,
    holder,
    mentions,
    only,
    place,
    same,
    walk,
)


def union_find(program: Program) -> bool:
    """Roots are found, by a loop or by recursion, in a table that is written; or sets relabelled."""
    searches = [*program.functions, *only(ast.While, program.loops)]
    return any(climbs(program, search) for search in searches) or _relabels(program)


def climbs(program: Program, search: Function | ast.While) -> bool:
    """`search` goes from x to `parent[x]` until that says to stop, and does nothing else.

    Reading a path back from a table of predecessors collects as it goes, so it is not this.
    """
    nodes = list(walk(search))
    if isinstance(search, ast.While):
        moves = [value for target, value in assignments(nodes) if isinstance(target, ast.Name)]
        tests = [search.test, *(each.test for each in only(ast.If, nodes))]
        if program.calls(nodes, "pop", "popleft", "heappop"):
            return False
    else:
        again = [call for call in only(ast.Call, nodes) if search in program.targets(call.func)]
        moves = [argument for call in again for argument in call.args]
        tests = [each.test for each in nodes if isinstance(each, ast.If | ast.IfExp)]
        if len(again) > 1:
            return False
    if any(isinstance(node, ast.For | ast.comprehension) for node in nodes):
        return False
    local = [(place(t), v) for t, v in assignments(nodes) if isinstance(t, ast.Name)]
    moved = {place(move) for move in moves}
    moves += [value for name, value in local if name in moved]
    tested = {name for test in tests for name in mentions(test)}
    tested |= {each for name, value in local if name in tested for each in mentions(value)}
    cursors = {name for name, _ in local} | {each.arg for each in only(ast.arg, nodes)}
    tables = {_parents(program, move, cursors) for move in moves} & tested
    linked = {
        origin
        for target, value in assignments(node for node in program.nodes if node not in nodes)
        if not isinstance(target, ast.Name) and not isinstance(value, ast.Constant)
        for origin in program.origins(holder(target))
    }
    return any(program.origins(table) & linked for table in tables)


def _parents(program: Program, move: ast.expr, cursors: set[str]) -> str:
    """The table in a move such as `table[x]`, `table.get(x)` or `x.table`."""
    match move:
        case ast.Subscript(_, key) if mentions(key) & cursors and not isinstance(key, ast.Slice):
            return holder(move)
        case ast.Attribute(owner) if mentions(owner) & cursors:
            return place(move)
        case ast.Call(ast.Attribute(table), [key, *_]) if mentions(key) & cursors:
            return holder(table) if program.library(move) in {"get", "setdefault"} else ""
    return ""


def _relabels(program: Program) -> bool:
    """Quick-find: for each edge, `if label[k] == old: label[k] = new`, with both read from it."""

    def is_label(value: ast.expr, table: str) -> bool:
        return f"{table}[]" in program.origins(place(value))

    for node in program.nodes:
        match node:
            case ast.If(ast.Compare(entry, [ast.Eq()], [old]), [ast.Assign([target], new)]):
                table = holder(entry)
                if same(entry, target) and is_label(old, table) and is_label(new, table):
                    return True
    return False
