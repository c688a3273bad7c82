"""Union-find: a table of parents that is followed to a root, and written to join two sets."""

import ast

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Function,
    assignments,
    conditions,
    holder,
    mentions,
    only,
    place,
    walk,
)


def union_find(program: Program) -> bool:
    """Roots are found in a table of parents, by a loop or by recursion; or sets are relabelled."""
    searches: list[Function | ast.While] = [*program.functions, *only(ast.While, program.loops)]
    return any(finds_root(program, search) for search in searches) or _relabels(program)


def finds_root(program: Program, search: Function | ast.While) -> bool:
    """`search` goes from x to `parent[x]` until that says to stop, and other code writes there."""
    nodes = walk(search)
    local = [(place(t), value) for t, value in assignments(nodes) if isinstance(t, ast.Name)]
    moves = _moves(program, search)
    if not moves or any(isinstance(node, ast.For | ast.comprehension) for node in nodes):
        return False
    moves += [value for name, value in local if name in map(place, moves)]
    tested = mentions(*conditions(nodes))
    tested |= mentions(*(value for name, value in local if name in tested))
    cursors = {name for name, _ in local} | {each.arg for each in only(ast.arg, nodes)}
    tables = {_table(program, move, cursors) for move in moves} & tested
    if not tables:
        return False
    linked = [
        holder(target)
        for target, value in assignments(set(program.nodes) - set(nodes))
        if not isinstance(target, ast.Name) and not isinstance(value, ast.Constant)
    ]
    return bool(program.aliases(tables) & program.aliases(linked))


def _moves(program: Program, search: Function | ast.While) -> list[ast.expr]:
    """Where a search may go next; nowhere, if it branches, has a worklist or reads back a path."""
    nodes = walk(search)
    if isinstance(search, Function):
        calls = program.self_calls(search)
        moves = [move for call in calls for move in call.args]
        moves += [call.func.value for call in calls if isinstance(call.func, ast.Attribute)]
        return (
            [m.value if isinstance(m, ast.Starred) else m for m in moves] if len(calls) == 1 else []
        )
    collects = program.calls(nodes, "append", "appendleft", "insert")
    if program.calls(nodes, "pop", "popleft", "heappop") or (
        collects and not _at_root(search.test)
    ):
        return []
    return [value for target, value in assignments(nodes) if isinstance(target, ast.Name)]


def _at_root(test: ast.expr) -> bool:
    """`parent[x] != x`, either way round."""
    match test:
        case ast.Compare(left, _, [right]):
            return bool(mentions(left) & mentions(right))
    return False


def _table(program: Program, move: ast.expr, cursors: set[str]) -> str:
    """The table in a move such as `table[x]`, `table.get(x)` or `x.table`."""
    match move:
        case ast.Subscript(_, key) if mentions(key) & cursors and not isinstance(key, ast.Slice):
            return holder(move)
        case ast.Attribute(owner) if place(owner) in cursors:
            return place(move)
        case ast.Call(ast.Attribute(table), [key, *_]) if mentions(key) & cursors:
            return holder(table) if program.library(move) in {"get", "setdefault"} else ""
    return ""


def _relabels(program: Program) -> bool:
    """Quick-find: every label that is `old` becomes `new`, and both were read from the labels."""
    for node in program.nodes:
        match node:
            case ast.If(
                ast.Compare(_, [ast.Eq()], [old]), [ast.Assign([labels], new), *_]
            ) | ast.Assign(
                [labels], ast.ListComp(ast.IfExp(ast.Compare(_, [ast.Eq()], [old]), new))
            ):
                label = f"{holder(labels)}[]"
                if all(label in program.origins(place(each)) for each in (old, new)):
                    return True
    return False
