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

_Exit = ast.Break | ast.Return


def union_find(program: Program) -> bool:
    """Roots are sought in a table of parents, sets are relabelled, or a library does either."""
    searches: list[Function | ast.While] = [*program.functions, *only(ast.While, program.loops)]
    for_effect = [statement.value for statement in only(ast.Expr, program.nodes)]
    return (
        any(finds_root(program, search) for search in searches)
        or _relabels(program)
        or bool(program.calls(program.nodes, "UnionFind", "DisjointSet"))
        or bool(program.calls(for_effect, "union", "unite"))  # A set's `union` has no effect.
    )


def finds_root(program: Program, search: Function | ast.While) -> bool:
    """`search` goes from x to `parent[x]` until that says to stop, and other code writes there."""
    nodes = walk(search)
    local = [(place(t), value) for t, value in assignments(nodes) if isinstance(t, ast.Name)]
    moves = _moves(program, search)
    if not moves or any(isinstance(node, ast.For | ast.comprehension) for node in nodes):
        return False
    moves += [value for name, value in local if name in map(place, moves)]
    tested = mentions(*_stops(search))
    watched = [(name, value) for name, value in local if name in tested]
    # A lone `at = came[at]` that ends at a known vertex reads back a path, and asks for no root.
    if len(watched) != 1 or watched[0][0] not in mentions(watched[0][1]):
        tested |= mentions(*(value for _, value in watched))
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
        if len(calls) != 1 or isinstance(next(program.ancestors(calls[0])), ast.BinOp):
            return []
        moves = [move for call in calls for move in call.args]
        moves += [call.func.value for call in calls if isinstance(call.func, ast.Attribute)]
        return [m.value if isinstance(m, ast.Starred) else m for m in moves]
    collects = program.calls(nodes, "append", "appendleft", "insert")
    if program.calls(nodes, "pop", "popleft", "heappop") or (
        collects and not _at_root(search.test)
    ):
        return []
    return [value for target, value in assignments(nodes) if isinstance(target, ast.Name)]


def _stops(search: Function | ast.While) -> list[ast.expr]:
    """The conditions that can end a search."""
    nodes = walk(search)
    if isinstance(search, ast.While) and not any(isinstance(n, _Exit) for n in nodes):
        return [search.test]
    return list(conditions(nodes))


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
        case ast.Subscript(record, ast.Constant()):  # the parent, stored with a rank or a weight
            return _table(program, record, cursors)
        case ast.Attribute(ast.Subscript(_, key)) if place(key) in cursors:
            return place(move)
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
                if all(_read_from(program, each, holder(labels)) for each in (old, new)):
                    return True
    return False


def _read_from(program: Program, value: ast.expr, table: str) -> bool:
    """`value` is an entry of the table, perhaps through a function that looks it up."""
    origins = program.origins(place(value))
    calls = only(ast.Call, program.values(*origins))
    lookups = [node for call in calls for f in program.targets(call.func) for node in walk(f)]
    return f"{table}[]" in {*origins, *map(place, lookups)}
