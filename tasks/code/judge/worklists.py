"""Containers that a loop both fills and drains, and the order in which items leave them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from skillbench.tasks.code.judge.containers import Access, End, kinds, puts, takes, tops
from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.recursion import goes_one_way
from skillbench.tasks.code.judge.syntax import (
    SELF,
    Comprehension,
    Function,
    Loop,
    assignments,
    integer,
    mentions,
    only,
    place,
    same,
    steps,
    stores,
    walk,
)

Order = Literal["stack", "queue", "levels", "priority", "unordered"]


@dataclass(frozen=True)
class Worklist:
    name: str
    loop: Loop | Function
    order: Order


def worklists(program: Program, *orders: Order) -> list[Worklist]:
    return [each for each in _all(program) if each.order in orders]


def rounds(program: Program) -> list[Loop | Function]:
    """The loops, and the recursive functions that are loops in effect."""
    return [*program.loops, *(f for f in program.functions if goes_one_way(program, f))]


@lru_cache(maxsize=1)
def _all(program: Program) -> list[Worklist]:
    loops = rounds(program)
    lists = [Worklist(name, loop, "levels") for loop in loops for name in _levels(program, loop)]
    levels = program.aliases(each.name for each in lists)
    for loop in loops:
        nodes = program.reach(loop)
        added, taken = puts(program, nodes), takes(program, nodes)
        for name, end in taken | set(_reads_in_order(program, loop)):
            origins = program.aliases([name])
            shared = origins if (name, end) in taken else {name}
            ends = {at for other, at in added if shared & program.origins(other)}
            if ends or end == "least":
                order = _order(program, name, loop, ends, end)
                by_level = origins & levels and order != "priority"
                lists.append(Worklist(name, loop, "levels" if by_level else order))
    return lists


def _order(program: Program, name: str, loop: Loop | Function, put: set[End], take: End) -> Order:
    """A deque that is filled at both ends, as in 0-1 BFS, is a queue."""
    sorted_in_loop = name in map(place, program.receivers(program.reach(loop), "sort")) or any(
        place(target) == name and program.library(value) == "sorted" and name in mentions(value)
        for target, value in assignments(program.reach(loop))
    )
    if sorted_in_loop or "least" in {take, *put} or "SortedList" in kinds(program, name):
        return "priority"
    if put == {"any"}:
        return "unordered"
    return "stack" if put == {take} else "queue"


def _reads_in_order(program: Program, loop: Loop | Function) -> Iterator[Access]:
    """A list that is read in order and never shortened: by `for`, by a head index, or by levels."""
    if isinstance(loop, Function):
        return
    if isinstance(loop, ast.For):
        source = loop.iter
        if isinstance(source, ast.Call) and program.library(source) == "enumerate" and source.args:
            source = source.args[0]
        match source:
            case ast.Name():
                yield place(source), "front"
            case ast.Attribute(owner) if place(owner) == SELF:
                yield place(source), "front"
        return
    nodes, tested = walk(loop), mentions(loop.test)
    filled = tops(nodes)
    heads = set(map(place, steps(nodes, ast.Add))) & tested - {top for _, top in filled}
    bounded = tested | {array for array, top in filled if top in tested}
    for item in only(ast.Subscript, nodes):
        if place(item.slice) in heads and place(item.value) in bounded:
            yield place(item.value), "front"
    for inner in (node for node in nodes if isinstance(node, ast.For | ast.comprehension)):
        match inner.iter:
            case ast.Subscript(levels, index) if integer(index) == -1 and place(levels) in tested:
                if place(levels) not in dict(takes(program, nodes)):
                    yield place(levels), "front"


def _levels(program: Program, loop: Loop | Function) -> set[str]:
    """The containers that each round goes through, and then replaces with a new collection."""
    replaced = _carried(program, loop)
    if not replaced:
        return set()
    nodes = program.reach(loop)
    inner = [n for n in nodes if isinstance(n, ast.For | ast.comprehension) and n is not loop]
    visited = {name for each in inner for name in _iterated(program, each.iter)}
    read = program.aliases(visited | {name for name, _ in takes(program, nodes)})
    filled = {name for name, _ in puts(program, nodes)} | {place(i.value) for i in stores(nodes)}

    def is_next_level(name: str, value: ast.expr) -> bool:
        parts = [*program.reach(value), *program.values(*program.origins(place(value)))]
        parts += [node for each in program.values(place(value)) for node in walk(each)]
        handed_over = name in filled and name in program.aliases(visited - {name})
        return (
            any(isinstance(part, Comprehension) and not _filters(part, name) for part in parts)
            or bool(
                program.aliases(map(place, program.reach(value)))
                & program.aliases(filled - {name}) - {name}
            )
            or handed_over
        )

    levels = {name for name, value in replaced if name in read and is_next_level(name, value)}
    return {name for name, _ in replaced if name in read and program.origins(name) & levels}


def _carried(program: Program, loop: Loop | Function) -> list[tuple[str, ast.expr]]:
    """The places that have a value before the loop, and that a round gives a wholly new one."""
    if isinstance(loop, Function):
        return [flow for call in program.self_calls(loop) for flow in program.passed(call)]
    outside = program.outside(loop)
    earlier = {place(target) for target, _ in assignments(outside)}
    earlier |= {each.arg for each in only(ast.arg, outside)}
    return [
        (place(target), value)
        for target, value in assignments(program.reach(loop))
        if place(target).removesuffix("[]") in earlier
        and not (
            isinstance(value, ast.BinOp)
            and place(target) in {place(value.left), place(value.right)}
        )
    ]


def _iterated(program: Program, source: ast.expr) -> set[str]:
    """The containers in `for x in c`, also as `zip(c, d)`, `c.items()` or `range(len(c))`."""
    match source:
        case ast.Call(ast.Attribute(inner), []):
            return _iterated(program, inner)
        case ast.Call(ast.Attribute(table, "get")):
            return {f"{place(table)}[]"}
        case ast.Call(_, arguments) if program.library(source):
            return {name for each in arguments for name in _iterated(program, each)}
        case ast.Subscript(inner, ast.Slice()):
            return {place(inner)}
    return {place(source)}


def _filters(comprehension: Comprehension, name: str) -> bool:
    """`[x for x in name if ...]` keeps some items, and finds no new ones."""
    first = comprehension.generators[0]
    kept = comprehension.key if isinstance(comprehension, ast.DictComp) else comprehension.elt
    return place(first.iter) == name and same(kept, first.target)
