"""What goes into a container and what comes out, and at which end."""

import ast
from collections.abc import Iterable, Sequence
from typing import Literal

from skillbench.tasks.code.judge.program import Program
from skillbench.tasks.code.judge.syntax import (
    SELF,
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
    "push": "back",
    "enqueue": "back",
    "put": "back",
    "put_nowait": "back",
    "appendleft": "front",
    "extendleft": "front",
    "add": "any",
    "update": "any",
}
_TAKES: dict[str, End] = {
    "popleft": "front",
    "dequeue": "front",
    "extract_min": "least",
    "delete_min": "least",
    "pop_min": "least",
}
_EXITS: dict[str, End] = {
    "Heap": "least",
    "PriorityQueue": "least",
    "PQ": "least",
    "LifoQueue": "back",
    "Stack": "back",
    "Queue": "front",
}
"""The end by which items leave an imported class, by the first of these that ends its name."""
_HEAP_SWAPS = ("heappushpop", "heapreplace")


def puts(program: Program, nodes: Sequence[ast.AST]) -> set[Access]:
    added = _heaps(program.calls(nodes, "heappush", "insort", "insort_left", *_HEAP_SWAPS))
    added |= _sifted(nodes) | _linked_in(program, nodes)
    for method, container, arguments in program.uses(nodes):
        if method == "add" and _exit(program, container):
            added.add((place(container), "back"))
        elif method in _PUTS:
            added.add((place(container), _PUTS[method]))
        elif method == "insert" and arguments:  # in the middle, to keep the items in order
            added.add((place(container), _end(program, arguments[0]) or "least"))
    for target, value in assignments(nodes):
        for joined in only(ast.BinOp, options(value)):
            if isinstance(joined.op, ast.Add | ast.BitOr) and integer(joined.right) is None:
                if _is_or_is_rest_of(joined.left, target):
                    added.add((place(target), "back" if isinstance(joined.op, ast.Add) else "any"))
                elif _is_or_is_rest_of(joined.right, target):
                    added.add((place(target), "front"))
    return added | {(array, "back") for array, _ in tops(nodes)}


def takes(program: Program, nodes: Sequence[ast.AST]) -> set[Access]:
    """Changing the last item counts as taking it: that is a pop and a push.

    An imported class may call its method anything, so any without arguments counts.
    """
    taken = _heaps(program.calls(nodes, "heappop", *_HEAP_SWAPS)) | _sifted(nodes)
    ends: list[tuple[ast.expr, End | None]] = []
    for method, container, arguments in program.uses(nodes):
        if method == "pop" and arguments:
            ends.append((container, _end(program, arguments[0])))
        elif method == "remove" and arguments:
            ends += [(container, end) for end in _ends_of(program, container, arguments[0])]
        elif method in {"get", "get_nowait", *_TAKES} or not arguments:
            usual = "back" if method == "pop" else _TAKES.get(method)
            ends.append((container, _exit(program, container) or usual))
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
    taken |= {(head, "front") for head, _ in _heads(program, nodes)}
    lowered = set(map(place, steps(nodes, ast.Sub)))
    taken |= {(array, "back") for array, top in tops(nodes) if top in lowered}
    return taken | {(place(container), end) for container, end in ends if end}


def tops(nodes: Sequence[ast.AST]) -> set[tuple[str, str]]:
    """Each array that is filled by `array[top] = x` and `top += 1`, with its top."""
    raised = set(map(place, steps(nodes, ast.Add)))
    return {
        (place(item.value), position(item.slice))
        for item in stores(only(ast.Assign, nodes))
        if position(item.slice) in raised and not isinstance(item.value, ast.Subscript)
    }


def kinds(program: Program, name: str) -> set[str]:
    """The library's types, or functions, that a place gets its value from."""
    return set(map(program.library, only(ast.Call, program.values(*program.origins(name)))))


def _heaps(calls: Iterable[ast.Call]) -> set[Access]:
    return {(place(heap), "least") for call in calls for heap in call.args[:1]}


def _sifted(nodes: Sequence[ast.AST]) -> set[Access]:
    """The arrays kept as binary heaps: items change places, and an index is doubled or halved."""
    doubles = any(
        (type(term.op), integer(factor)) in {(ast.Mult, 2), (ast.LShift, 1), (ast.FloorDiv, 2)}
        for term in only(ast.BinOp, nodes)
        for factor in (term.left, term.right)
    )
    return {
        (place(target.value), "least")
        for target, value in assignments(nodes if doubles else ())
        if isinstance(target, ast.Subscript) and place(value) == place(target)
    }


def _heads(program: Program, nodes: Sequence[ast.AST]) -> set[tuple[str, str]]:
    """The head of each linked list that loses a cell by `self.head = self.head.link`, and link."""
    return {
        (place(target), place(value))
        for target, value in assignments(nodes)
        if isinstance(target, ast.Attribute)
        and isinstance(value, ast.Attribute)
        and place(target.value) == SELF
        and place(target) in program.origins(place(value.value))
    }


def _linked_in(program: Program, nodes: Sequence[ast.AST]) -> set[Access]:
    """A new cell goes to the back of a linked list if a link is set to it, else to the front."""
    given_a_cell = {
        place(target)
        for target, value in assignments(nodes)
        for made in only(ast.Call, [value, *program.values(place(value))])
        if isinstance(target, ast.Attribute) and place(made.func) in program.classes
    }
    return {
        (head, "back" if link in given_a_cell else "front")
        for head, link in _heads(program, program.nodes if given_a_cell else ())
        if head in given_a_cell
    }


def _ends_of(program: Program, container: ast.expr, item: ast.expr) -> list[End | None]:
    """The ends of `container` from which `item` may have been read."""
    reads = only(ast.Subscript, [item, *program.values(place(item))])
    return [_end(program, read.slice) for read in reads if place(read.value) == place(container)]


def _exit(program: Program, container: ast.expr) -> End | None:
    classes = tuple(kinds(program, place(container)))
    return next(
        (end for name, end in _EXITS.items() if any(c.endswith(name) for c in classes)), None
    )


def _end(program: Program, index: ast.expr) -> End | None:
    match index:
        case ast.BinOp(length, ast.Sub(), ast.Constant(1)) if program.library(length) == "len":
            return "back"
        case ast.Call() if program.library(index) == "len":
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
            case ast.Slice(_, ast.UnaryOp(ast.USub()) | ast.BinOp(ast.Call(), ast.Sub())):
                return "back"
    return None


def _is_or_is_rest_of(value: ast.expr, whole: ast.expr) -> bool:
    return place(value) == place(whole) or _cut(value, whole) is not None
