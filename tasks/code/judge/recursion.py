"""Cycles in the call graph, and what they are for."""

import ast

from skillbench.tasks.code.judge.forests import climbs
from skillbench.tasks.code.judge.program import Program, closure
from skillbench.tasks.code.judge.syntax import Function, assignments, holder, mentions, only, walk

_CACHES = {"cache", "lru_cache"}


def recursion(program: Program) -> bool:
    """A function leads back to itself, other than union-find's `find`."""
    return bool(_recursive(program))


def memoised_recursion(program: Program) -> bool:
    """A recursive function is cached by `functools`, or looks up the results that it stores."""
    functions = _recursive(program)
    cached = any(program.library(node) in _CACHES for node in program.nodes)
    return any(cached or _remembers(program, function) for function in functions)


def descent(program: Program) -> bool:
    """A parser with a function for each level of precedence. Without brackets it has no cycle."""

    def operands(function: Function) -> set[Function]:
        repeated = {node for loop in only(ast.While, walk(function)) for node in walk(loop)}
        first = {
            f for node in walk(function) if node not in repeated for f in program.targets(node)
        }
        return first & {f for node in repeated for f in program.targets(node)}

    return any(operands(lower) for upper in program.functions for lower in operands(upper))


def _recursive(program: Program) -> list[Function]:
    return [
        function
        for function in program.functions
        if function in closure(program.callees(function), program.callees)
        and not climbs(program, function)
    ]


def _remembers(program: Program, function: Function) -> bool:
    nodes = program.reach(function)
    stored = {holder(t) for t, _ in assignments(nodes) if isinstance(t, ast.Subscript)}
    stored |= {
        holder(call.func.value)
        for call in program.calls(nodes, "add", "setdefault")
        if isinstance(call.func, ast.Attribute)
    }
    tested = {
        name
        for node in nodes
        if isinstance(node, ast.If | ast.IfExp | ast.Try)
        for name in mentions(node if isinstance(node, ast.Try) else node.test)
    }
    looked_up = {
        each for name in tested for value in program.values(name) for each in mentions(value)
    }
    return bool(stored & (tested | looked_up))
