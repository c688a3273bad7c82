"""What loops cost: one pass, or a pass within a pass."""

import ast

from skillbench.tasks.code.judge.containers import kinds, takes
from skillbench.tasks.code.judge.halves import halves
from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Comprehension,
    Loop,
    assignments,
    conditions,
    holder,
    mentions,
    only,
    place,
    stores,
    walk,
)

_SCANS = ("sum", "min", "max", "any", "all", "set", "sorted", "filter", "Counter", "prod")


def iteration(program: Program) -> bool:
    """Any loop or comprehension."""
    return any(isinstance(node, Loop | Comprehension) for node in program.nodes)


def nested_loops(program: Program) -> bool:
    """A loop within a loop, even if they only go through the cells of a grid."""
    return any(
        isinstance(node, Loop | Comprehension) and node is not loop
        for loop in program.loops
        for node in program.reach(loop)
    )


def library_pass(program: Program) -> bool:
    """A pass that the library makes, to build a set, counts or running totals."""
    return bool(program.calls(program.nodes, "set", "Counter", "fromkeys", "accumulate"))


def sorting(program: Program) -> bool:
    """The input is sorted, or goes through a heap. Putting the answer in order is not this."""
    subjects = [
        argument for call in program.calls(program.nodes, "sorted") for argument in call.args
    ]
    subjects += program.receivers(program.nodes, "sort")
    return bool(
        program.aliases(map(place, subjects)) & program.inputs
        or program.calls(program.nodes, "heappop")
    )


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
        once = _on_the_way_out(outer)
        if any(_scans(program, node, outer, nodes) for node in nodes if node not in once):
            return True
    return False


def _on_the_way_out(loop: ast.AST) -> set[ast.AST]:
    """The nodes in the branches of a loop that end by returning, and so run at most once."""
    exits = [each for each in only(ast.If, walk(loop)) if only(ast.Return, each.body)]
    return {node for branch in exits for statement in branch.body for node in walk(statement)}


def _scans(program: Program, node: ast.AST, outer: ast.AST, around: list[ast.AST]) -> bool:
    match node:
        case ast.While():
            return _restarts(program, node, around)
        case ast.For(iter=source) | ast.comprehension(iter=source):
            pass
        case ast.Call(ast.Attribute(source)) if program.library(node) in {"index", "count", "find"}:
            pass
        case ast.Compare(_, [ast.In() | ast.NotIn()], [source]) if _is_sequence(program, source):
            pass
        case ast.Call(_, [source]) if program.library(node) in _SCANS:
            if not _is_sequence(program, source):
                return False
        case _:
            return False
    return not _bounded(program, source) and not _is_item(program, source, outer)


def _bounded(program: Program, node: ast.AST) -> bool:
    """Of a size that the input does not change, as the four directions or the 26 letters."""

    def fixed(value: ast.AST) -> bool:
        if isinstance(value, ast.Tuple | ast.List | ast.Set):
            return bool(value.elts)
        return not mentions(value) and bool(only(ast.Constant, walk(value)))

    if isinstance(node, ast.For | ast.comprehension):
        node = node.iter
    if not isinstance(node, ast.expr) or fixed(node):
        return isinstance(node, ast.expr)
    names = {name for name in mentions(node) if program.values(name) or "@" in name}
    grown = set(map(place, program.receivers(program.nodes, "append", "add", "extend")))
    grown |= {
        name for name in map(holder, stores(program.nodes)) if only(ast.Dict, program.values(name))
    }
    return all(
        name not in grown and program.values(name) and all(map(fixed, program.values(name)))
        for name in names
    )


def _is_item(program: Program, source: ast.expr, outer: ast.AST) -> bool:
    """`source` is the outer loop's own item, as a word among words: together they are one pass."""
    heads = outer.generators if isinstance(outer, Comprehension) else only(ast.For, [outer])
    items = mentions(*(head.target for head in heads))
    match source:
        case ast.Subscript(_, index):
            return place(index) in items
        case ast.Call(_, [inner]) if program.library(source) != "range":
            return _is_item(program, inner, outer)
    return bool(program.origins(place(source)) & items)


def _is_sequence(program: Program, node: ast.expr) -> bool:
    """A slice, the input or a list, as opposed to a set or a dictionary."""
    origins = program.origins(place(node))
    values = [node, *program.values(*origins)]
    if "set" in kinds(program, place(node)) or only(ast.SetComp, values):
        return False
    return bool(origins & program.inputs) or any(
        (isinstance(value, ast.Subscript) and isinstance(value.slice, ast.Slice))
        or isinstance(value, ast.List)
        or (isinstance(value, ast.Call) and program.library(value) == "list")
        for value in values
    )


def _restarts(program: Program, loop: ast.While, around: list[ast.AST]) -> bool:
    """The loop's cursor is set anew in each outer round, and nothing spares it the repeated work.

    The outer loop may skip to where it stopped, or start it only at the beginning of a run.
    """
    inside = set(walk(loop))
    outside = [node for node in around if node not in inside]
    moved = set(dict(takes(program, walk(loop)))) | {
        place(target)
        for target, value in assignments(inside)
        if place(target) in mentions(value) and not only(ast.Subscript, walk(value))
    }
    earlier = [(place(target), value) for target, value in assignments(outside)]
    reset = {name for name, value in earlier if name not in mentions(value)}
    reset = moved & (reset | {each.arg for each in only(ast.arg, outside)})
    if halves(loop) or not reset or moved & mentions(loop.test) - reset:
        return False
    seeds = mentions(*(value for name, value in earlier if name in reset)) - reset
    skips = any(name in seeds and mentions(value) & reset for name, value in earlier)
    return not skips and not _searched([loop.test]) & _searched(list(conditions(outside)))


def _searched(tests: list[ast.expr]) -> set[str]:
    """The containers on the right of `in`."""
    comparisons = [each for test in tests for each in only(ast.Compare, walk(test))]
    return {
        place(c.comparators[0]) for c in comparisons if isinstance(c.ops[0], ast.In | ast.NotIn)
    }
