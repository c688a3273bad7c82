"""Containers that a loop both fills and drains, and the order in which items leave them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    Loop,
    assignments,
    integer,
    mentions,
    only,
    place,
    steps,
    walk,
)

End = Literal["front", "back", "least", "any"]
Order = Literal["stack", "queue", "levels", "priority"]
Access = tuple[str, End]

_PUTS: dict[str, End] = {
    **dict.fromkeys(("append", "extend", "put", "put_nowait"), "back"),
    **dict.fromkeys(("appendleft", "extendleft"), "front"),
    **dict.fromkeys(("add", "update"), "any"),
}
_QUEUES: dict[str, End] = {
    "Queue": "front",
    "SimpleQueue": "front",
    "LifoQueue": "back",
    "PriorityQueue": "least",
}
_ENDS: dict[int | None, End] = {0: "front", -1: "back"}


@dataclass(frozen=True)
class Worklist:
    name: str
    loop: Loop
    order: Order


@lru_cache(maxsize=1)
def worklists(program: Program) -> list[Worklist]:
    found = []
    for loop in program.loops:
        nodes = program.reach(loop)
        levels = _levels(program, loop)
        found += [Worklist(name, loop, "levels") for name in levels]
        added = set(puts(program, nodes))
        for name, end in {*_takes(program, nodes), *_reads_in_order(program, loop)}:
            origins = program.origins(name)
            ends = {at for other, at in added if origins & program.origins(other)}
            if ends and name not in levels and (order := _order(program, name, ends, end)):
                found.append(Worklist(name, loop, order))
    return found


def puts(program: Program, nodes: list[ast.AST]) -> Iterator[Access]:
    """Each container that is added to, and at which end."""
    for call in only(ast.Call, nodes):
        match program.library(call), program.callee(call), call.args:
            case "heappush" | "heappushpop" | "heapreplace" | "insort", _, [heap, *_]:
                yield place(heap), "least"
            case "insert", ast.Attribute(container), [index, _]:
                yield place(container), "front" if integer(index) == 0 else "any"
            case method, ast.Attribute(container), _ if method in _PUTS:
                yield place(container), _PUTS[method]
    for target, value in assignments(nodes):
        match value:
            case ast.BinOp(left, ast.Add() | ast.BitOr()) if place(left) == place(target):
                yield place(target), "back"
            case ast.BinOp(_, ast.Add(), right) if place(right) == place(target):
                yield place(target), "front"


def _takes(program: Program, nodes: list[ast.AST]) -> Iterator[Access]:
    for call in only(ast.Call, nodes):
        match program.library(call), program.callee(call), call.args:
            case "heappop" | "heappushpop" | "heapreplace", _, [heap, *_]:
                yield place(heap), "least"
            case "popleft", ast.Attribute(container), _:
                yield place(container), "front"
            case "pop", ast.Attribute(container), []:
                yield place(container), "back"
            case "pop", ast.Attribute(container), [index] if end := _end(program, index):
                yield place(container), end
            case "get" | "get_nowait", ast.Attribute(container), _:
                for kind in _kinds(program, place(container)) & _QUEUES.keys():
                    yield place(container), _QUEUES[kind]
    for statement in only(ast.Delete, nodes):
        for item in only(ast.Subscript, statement.targets):
            if end := _end(program, item.slice):
                yield place(item.value), end
    for target, value in assignments(nodes):
        match value:
            case ast.Subscript(whole, ast.Slice(start, stop)) if place(whole) == place(target):
                if start and not stop:
                    yield place(target), "front"
                elif stop and _end(program, stop) == "back":
                    yield place(target), "back"


def _end(program: Program, index: ast.expr) -> End | None:
    match index:
        case ast.BinOp(length, ast.Sub(), ast.Constant(1)) if program.library(length) == "len":
            return "back"
        case ast.Slice(ast.UnaryOp(ast.USub()), None):
            return "back"
    return _ENDS.get(integer(index))


def _reads_in_order(program: Program, loop: Loop) -> Iterator[Access]:
    """A list that is read from the front and never shortened: by `for`, or by a head index."""
    if isinstance(loop, ast.For):
        yield _iterated(program, loop.iter), "front"
        return
    nodes = list(walk(loop))
    advanced = {place(t) for t, operator, _ in steps(nodes) if isinstance(operator, ast.Add)}
    for item in only(ast.Subscript, nodes):
        if {place(item.value), place(item.slice)} <= mentions(loop.test) and (
            place(item.slice) in advanced
        ):
            yield place(item.value), "front"


def _iterated(program: Program, source: ast.expr) -> str:
    """The container in `for x in c`, also as `enumerate(c)`, `c.items()` or `range(len(c))`."""
    match source:
        case ast.Call(ast.Attribute(inner), []) | ast.Call(_, [inner]) if program.library(source):
            return _iterated(program, inner)
        case ast.Subscript(inner, ast.Slice()):
            return place(inner)
    return place(source)


def _levels(program: Program, loop: Loop) -> set[str]:
    """The containers that each round goes through and then replaces with the next level."""
    nodes = program.reach(loop)
    inner = [n for n in nodes if isinstance(n, ast.For | ast.comprehension) and n is not loop]
    visited = {_iterated(program, each.iter) for each in inner}
    drained = {name for name, _ in _takes(program, nodes)}
    filled = {name for name, _ in puts(program, nodes)}
    filled |= {place(t.value) for t, _ in assignments(nodes) if isinstance(t, ast.Subscript)}
    used = {origin for name in visited | drained for origin in program.origins(name)} - {""}

    def is_level(name: str, value: ast.expr) -> bool:
        if any(isinstance(node, ast.comprehension) for node in program.reach(value)):
            return True
        sources = {each for node in program.reach(value) for each in program.origins(place(node))}
        return bool((sources & filled) - {name})

    awaited = {
        origin
        for test in _exits(loop)
        for name in mentions(test)
        for origin in program.origins(name)
    }
    return {
        place(target)
        for target, value in assignments(nodes)
        if place(target) in used
        and {o.replace("[]", "") for o in program.origins(place(target))} & awaited
        and (is_level(place(target), value) or _renewed(program, target, value, filled, visited))
    }


def _renewed(
    program: Program, target: ast.expr, value: ast.expr, filled: set[str], visited: set[str]
) -> bool:
    """`level, queue = queue, []`: the old level is visited under another name."""
    name = place(target)
    return (
        name in filled
        and not place(value)
        and any(name in program.origins(other) for other in visited - {name})
    )


def _exits(loop: Loop) -> list[ast.expr]:
    """The conditions on which a loop ends."""
    own = [loop.test] if isinstance(loop, ast.While) else []
    return own + [
        each.test
        for each in only(ast.If, loop.body)
        if isinstance(each.body[-1], ast.Break | ast.Return)
    ]


def _kinds(program: Program, name: str) -> set[str]:
    """The library types that a place is given."""
    values = [value for origin in program.origins(name) for value in program.values(origin)]
    return {program.library(call) for call in only(ast.Call, values)}


def _order(program: Program, name: str, put: set[End], take: End) -> Order | None:
    """A deque that is filled at both ends, as in 0-1 BFS, is a queue. A set has no order."""
    sorts = program.calls(program.nodes, "sort")
    kept_sorted = any(
        isinstance(call.func, ast.Attribute)
        and place(call.func.value) == name
        and any(isinstance(each, Loop) for each in program.ancestors(call))
        for call in sorts
    )
    if (
        "least" in {take, *put}
        or kept_sorted
        or _kinds(program, name) & {"SortedList", "SortedSet"}
    ):
        return "priority"
    if put == {"any"}:
        return None
    return "stack" if put == {take} else "queue"
