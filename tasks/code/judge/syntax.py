"""Ways to read a syntax tree that see past its spelling."""

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

Function = ast.FunctionDef
Definition = ast.FunctionDef | ast.ClassDef
Loop = ast.For | ast.While
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Assignment = tuple[ast.expr, ast.expr]
Node = TypeVar("Node", bound=ast.AST)
Vertex = TypeVar("Vertex", bound=Hashable)

SELF = "@self"
"""What a method's first parameter is renamed to."""


@lru_cache(maxsize=4096)
def walk(root: ast.AST) -> tuple[ast.AST, ...]:
    """The nodes that run when `root` does: not those of functions that it merely defines."""
    children = (
        child
        for child in ast.iter_child_nodes(root)
        if not isinstance(child, Definition | ast.expr_context)
    )
    return root, *(node for child in children for node in walk(child))


def closure(start: Iterable[Vertex], step: Callable[[Vertex], Iterable[Vertex]]) -> list[Vertex]:
    """`start` and all that repeated steps lead to."""
    reached = list(dict.fromkeys(start))
    seen = set(reached)
    for vertex in reached:
        for following in step(vertex):
            if following not in seen:
                seen.add(following)
                reached.append(following)
    return reached


def only(kind: type[Node], nodes: Iterable[ast.AST]) -> list[Node]:
    return [node for node in nodes if isinstance(node, kind)]


def place(node: ast.AST) -> str:
    """Where a value is kept: `x`, `.x` for that attribute of any object, `x[]` for any item."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return f".{node.attr}"
    return f"{place(node.value)}[]" if isinstance(node, ast.Subscript) else ""


def holder(node: ast.AST) -> str:
    """The variable behind any number of subscripts: `table` for `table[i][j]`."""
    return place(node).replace("[]", "")


def mentions(*roots: ast.AST) -> set[str]:
    """The user's variables in expressions, and all attributes."""
    nodes = (node for root in roots for node in walk(root))
    names = {place(node) for node in nodes if isinstance(node, ast.Name | ast.Attribute)}
    return {name for name in names if "@" in name or name.startswith(".")} - {SELF}


def same(one: ast.AST, other: ast.AST) -> bool:
    """The same expression, whether it is read or written."""

    def spelling(root: ast.AST) -> list[object]:
        return [n.value if isinstance(n, ast.Constant) else place(n) or type(n) for n in walk(root)]

    return spelling(one) == spelling(other)


def integer(node: ast.AST | None) -> int | None:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
    return None


def position(index: ast.AST) -> str:
    """The variable in `i`, `i + 1` or `i - 1`."""
    match index:
        case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant()):
            return position(left)
    return place(index)


def options(value: ast.expr) -> list[ast.expr]:
    """What an expression may be: either arm of `x if c else y`."""
    if isinstance(value, ast.IfExp):
        return options(value.body) + options(value.orelse)
    return [value]


def conditions(nodes: Iterable[ast.AST]) -> Iterator[ast.expr]:
    """The expressions that decide what runs next."""
    for node in nodes:
        match node:
            case ast.If(test) | ast.IfExp(test) | ast.While(test):
                yield test
            case ast.comprehension(ifs=tests):
                yield from tests
            case ast.BoolOp(values=operands):
                yield from operands[:-1]


def assignments(nodes: Iterable[ast.AST]) -> Iterator[Assignment]:
    """Each target with its value. Tuples are taken apart, and `x += y` is `x = x + y`."""
    for node in nodes:
        if not isinstance(node, ast.stmt | ast.NamedExpr):
            continue
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    yield from _unpack(target, value)
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                yield target, value
            case ast.AugAssign(target, operator, value):
                yield target, ast.BinOp(target, operator, value)
            case ast.For(target, ast.Tuple(items) | ast.List(items)):
                for item in items:
                    yield from _unpack(target, item)


def _unpack(target: ast.expr, value: ast.expr) -> Iterator[Assignment]:
    for option in options(value) if isinstance(target, ast.Tuple | ast.List) else [value]:
        match target, option:
            case ast.Tuple(parts), ast.Tuple(items) | ast.List(items) if len(parts) == len(items):
                for part, item in zip(parts, items, strict=True):
                    yield from _unpack(part, item)
            case ast.Tuple(parts) | ast.List(parts), _:
                for part in parts:
                    yield from _unpack(part, option)
            case _:
                yield target, option


def stores(nodes: Iterable[ast.AST]) -> list[ast.Subscript]:
    """The items that are assigned to."""
    return only(ast.Subscript, (target for target, _ in assignments(nodes)))


def steps(nodes: Iterable[ast.AST], *operators: type[ast.operator]) -> list[ast.expr]:
    """Each x in `x += y`, however it is spelt, for any of the operators."""
    return [
        target
        for target, value in assignments(nodes)
        for term in only(ast.BinOp, walk(value))
        if isinstance(term.op, operators) and place(term.left) == place(target)
    ]
