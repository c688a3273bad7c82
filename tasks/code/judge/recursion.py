"""Cycles in the call graph, and what they are for."""

import ast
import re
from collections import Counter

from skillbench.tasks.code.judge.forests import finds_root
from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Comprehension,
    Function,
    Loop,
    closure,
    conditions,
    holder,
    mentions,
    only,
    options,
    stores,
    walk,
)

_CACHE = re.compile(r"(lru_)?cached?|memo(i[sz]ed?)?", re.IGNORECASE)


def recursion(program: Program) -> bool:
    """A function leads back to itself, other than union-find's `find`."""
    return bool(recursive(program))


def branching_recursion(program: Program) -> bool:
    """Recursion that can go more than one way."""
    return not all(goes_one_way(program, function) for function in recursive(program))


def goes_one_way(program: Program, function: Function) -> bool:
    """A call leads to at most one more, as in reading back a path or descending a search tree."""
    calls = program.self_calls(function)
    loops = [node for node in walk(function) if isinstance(node, Loop | Comprehension)]
    if not calls or any(call in walk(loop) for loop in loops for call in calls):
        return False

    def most_calls(*nodes: ast.AST) -> int:
        return sum(
            most_calls(node.test) + max(most_calls(*node.body), most_calls(*node.orelse))
            if isinstance(node, ast.If)
            else len(set(calls).intersection(walk(node)))
            for node in nodes
        )

    results = [each.value for each in only(ast.Return, walk(function)) if each.value]
    returned = [option for result in results for option in options(result)]
    return most_calls(*function.body) == 1 or set(calls) <= set(returned)


def memoised_recursion(program: Program) -> bool:
    """A recursive function is cached by a library, or looks up what it has stored."""
    cached = any(_CACHE.fullmatch(program.library(node)) for node in program.nodes)
    return any(cached or _remembers(program, function) for function in recursive(program))


def descent(program: Program) -> bool:
    """A parser with a function for each level of precedence. Without brackets it has no cycle."""

    def operands(function: Function) -> set[Function]:
        """The functions that are called once, and then again in a loop."""
        looped = {node for loop in only(ast.While, walk(function)) for node in walk(loop)}
        first = {f for node in set(walk(function)) - looped for f in program.targets(node)}
        return first & {f for node in looped for f in program.targets(node)}

    return any(operands(lower) for upper in program.functions for lower in operands(upper))


def recursive(program: Program) -> list[Function]:
    return [
        function
        for function in program.functions
        if function in closure(program.callees(function), program.callees)
        and not finds_root(program, function)
    ]


def _remembers(program: Program, function: Function) -> bool:
    """Backtracking also writes a table and tests it, but takes its marks back and returns none."""
    nodes = program.reach(function)

    def read_by(*roots: ast.AST) -> set[str]:
        names = mentions(*roots)
        return program.aliases(names | mentions(*program.values(*names)))

    added = program.receivers(nodes, "add", "setdefault", "update")
    writes = Counter(map(holder, [*stores(nodes), *added]))
    undone = {name for name, count in writes.items() if count > 1}
    undone |= set(map(holder, program.receivers(nodes, "remove", "discard", "pop")))
    kept = program.aliases(writes.keys() - undone)
    returned = program.aliases(writes) & read_by(*only(ast.Return, nodes))
    return bool((kept | returned) & read_by(*conditions(nodes), *only(ast.Try, nodes)))
