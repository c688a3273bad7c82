"""Cycles in the call graph, and what they are for."""

import ast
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
    stores,
    walk,
)

_CACHES = {"cache", "lru_cache", "cached", "memoize", "memoized"}


def recursion(program: Program) -> bool:
    """A function leads back to itself, other than union-find's `find`."""
    return bool(recursive(program))


def branching_recursion(program: Program) -> bool:
    """Recursion that can go more than one way. Reading back a path, or a `find`, goes one."""

    def branches(function: Function) -> bool:
        calls = program.self_calls(function)
        loops = [node for node in walk(function) if isinstance(node, Loop | Comprehension)]
        return len(calls) != 1 or any(calls[0] in walk(loop) for loop in loops)

    return any(map(branches, recursive(program)))


def memoised_recursion(program: Program) -> bool:
    """A recursive function is cached by a library, or looks up what it has stored."""
    cached = any(program.library(node) in _CACHES for node in program.nodes)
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

    writes = Counter(map(holder, [*stores(nodes), *program.receivers(nodes, "add", "setdefault")]))
    undone = {name for name, count in writes.items() if count > 1}
    undone |= set(map(holder, program.receivers(nodes, "remove", "discard", "pop")))
    kept = program.aliases(writes.keys() - undone)
    returned = program.aliases(writes) & read_by(*only(ast.Return, nodes))
    return bool((kept | returned) & read_by(*conditions(nodes), *only(ast.Try, nodes)))
