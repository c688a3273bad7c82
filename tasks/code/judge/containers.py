"""What goes into a container and what comes out, and at which end."""

import ast
from collections.abc import Iterable, Sequence
from typing import Literal

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    assignments,
    integer,
    only,
    options,
    place,
    position,
    steps,
    stores,
)

End = Literal["front", "back", "least", "any"]
Access = tuple[str, End]

_PUTS: dict[str, End] = {
    "append": "back",
    "extend": "back",
    "put": "back",
    "put_nowait": "back",
    "appendleft": "front",
    "extendleft": "front",
    "add": "any",
    "update": "any",
}
_QUEUES: dict[str, End] = {
    "Queue": "front",
    "SimpleQueue": "front",
    "LifoQueue": "back",
    "PriorityQueue": "least",
}
_HEAP_SWAPS = ("heappushpop", "heapreplace")


def puts(program: Program, nodes: Sequence[ast.AST]) -> set[Access]:
    found = _heaps(program.calls(nodes, "heappush", "insort", "insort_left", *_HEAP_SWAPS))
    for method, container, arguments in program.uses(nodes):
        if method in _PUTS:
            found.add((place(container), _PUTS[method]))
        elif method == "insert" and arguments:
            found.add((place(container), _end(program, arguments[0]) or "any"))
    for target, value in assignments(nodes):
        for joined in only(ast.BinOp, options(value)):
            if isinstance(joined.op, ast.Add | ast.BitOr) and integer(joined.right) is None:
                if _is_or_is_rest_of(joined.left, target):
                    found.add((place(target), "back" if isinstance(joined.op, ast.Add) else "any"))
                elif _is_or_is_rest_of(joined.right, target):
                    found.add((place(target), "front"))
    return found | {(array, "back") for array, _ in tops(nodes)}


def takes(program: Program, nodes: Sequence[ast.AST]) -> set[Access]:
    """Changing the last item counts as taking it: that is a pop and a push."""
    found = _heaps(program.calls(nodes, "heappop", *_HEAP_SWAPS))
    ends: list[tuple[ast.expr, End | None]] = []
    for method, container, arguments in program.uses(nodes):
        if method == "pop":
            ends.append((container, _end(program, arguments[0]) if arguments else "back"))
        elif method == "popleft":
            ends.append((container, "front"))
        elif method in {"get", "get_nowait"}:
            ends += [(container, _QUEUES.get(kind)) for kind in kinds(program, place(container))]
    for item in only(ast.Subscript, nodes):
        if isinstance(item.ctx, ast.Del):
            ends.append((item.value, _end(program, item.slice)))
    ends += [(item.value, "back") for item in stores(nodes) if _end(program, item.slice) == "back"]
    for target, value in assignments(nodes):
        for option in options(value):
            parts = [option.left, option.right] if isinstance(option, ast.BinOp) else [option]
            ends += [(target, _cut(part, target)) for part in parts]
    for statement in only(ast.Assign, nodes):
        match statement.targets:
            case [ast.Tuple([ast.Starred(rest), _])] if place(rest) == place(statement.value):
                ends.append((rest, "back"))
            case [ast.Tuple([_, ast.Starred(rest)])] if place(rest) == place(statement.value):
                ends.append((rest, "front"))
    lowered = set(map(place, steps(nodes, ast.Sub)))
    found |= {(array, "back") for array, top in tops(nodes) if top in lowered}
    return found | {(place(container), end) for container, end in ends if end}


def tops(nodes: Sequence[ast.AST]) -> set[tuple[str, str]]:
    """Each array that is filled by `array[top] = x` and `top += 1`, with its top."""
    raised = set(map(place, steps(nodes, ast.Add)))
    return {
        (place(item.value), position(item.slice))
        for item in stores(only(ast.Assign, nodes))
        if position(item.slice) in raised
    }


def kinds(program: Program, name: str) -> set[str]:
    """The library's types, or functions, that a place gets its value from."""
    return set(map(program.library, only(ast.Call, program.values(*program.origins(name)))))


def _heaps(calls: Iterable[ast.Call]) -> set[Access]:
    return {(place(heap), "least") for call in calls for heap in call.args[:1]}


def _end(program: Program, index: ast.expr) -> End | None:
    match index:
        case ast.BinOp(length, ast.Sub(), ast.Constant(1)) if program.library(length) == "len":
            return "back"
        case ast.Slice(ast.UnaryOp(ast.USub()), None) | ast.UnaryOp(ast.USub(), ast.Constant(1)):
            return "back"
        case ast.Slice(None, ast.expr()) | ast.Constant(0):
            return "front"
    return None


def _cut(value: ast.expr, whole: ast.expr) -> End | None:
    """The end that `value` cuts off, if it is `whole[1:]` or `whole[:-1]`."""
    if isinstance(value, ast.Subscript) and place(value.value) == place(whole):
        match value.slice:
            case ast.Slice(ast.Constant() | ast.Name(), None):
                return "front"
            case ast.Slice(_, ast.UnaryOp(ast.USub())):
                return "back"
    return None


def _is_or_is_rest_of(value: ast.expr, whole: ast.expr) -> bool:
    return place(value) == place(whole) or _cut(value, whole) is not None
