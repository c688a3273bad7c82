"""Source text to a tree of bounded size without unreachable statements, and ways to read it."""

import ast
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from typing import TypeVar

MAX_CHARACTERS = 50_000
MAX_NODES = 5_000
MAX_DEPTH = 60

Function = ast.FunctionDef
Loop = ast.For | ast.While
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Definition = ast.FunctionDef | ast.ClassDef
Node = TypeVar("Node", bound=ast.AST)


def parse(code: str) -> ast.Module | None:
    """None for code that is not Python or is past a limit."""
    if len(code) > MAX_CHARACTERS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(textwrap.dedent(code.removeprefix("\ufeff").replace("\r\n", "\n")))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    level: list[ast.AST] = [tree]
    size = 0
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        size += len(level)
    if level or size > MAX_NODES:
        return None
    for node in ast.walk(tree):
        for field in ("body", "orelse"):
            if isinstance(block := getattr(node, field, None), list):
                setattr(node, field, _reachable(block))
    return tree


def _reachable(block: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that can run, with a named lambda written as a function."""
    kept: list[ast.stmt] = []
    for statement in block:
        match statement:
            case ast.If(test=ast.Constant(value)):
                kept += _reachable(statement.body if value else statement.orelse)
            case ast.While(test=ast.Constant(value)) if not value:
                pass
            case ast.Assign([ast.Name(name)], ast.Lambda(arguments, result)):
                kept.append(Function(name, arguments, [ast.Return(result)], [], None, None))
            case _:
                kept.append(statement)
        if kept and isinstance(kept[-1], ast.Return | ast.Raise | ast.Break | ast.Continue):
            break
    latest = {each.name: each for each in kept if isinstance(each, Definition)}
    return [each for each in kept if not isinstance(each, Definition) or latest[each.name] is each]


def walk(root: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run when `root` does: not those of functions that it merely defines."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        children = ast.iter_child_nodes(node)
        pending += reversed([child for child in children if not isinstance(child, Definition)])


def only(kind: type[Node], nodes: Iterable[ast.AST]) -> list[Node]:
    return [node for node in nodes if isinstance(node, kind)]


def place(node: ast.AST) -> str:
    """Where a value is kept: `x`, `.x` for that attribute of any object, `x[]` for any item."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(attr=name):
            return f".{name}"
        case ast.Subscript(value):
            return f"{place(value)}[]"
    return ""


def holder(node: ast.AST) -> str:
    """The variable behind any number of subscripts: `table` for `table[i][j]`."""
    return place(node).replace("[]", "")


def mentions(root: ast.AST) -> set[str]:
    """The variables in an expression. In `self.x`, that is the attribute and not `self`."""
    found = {place(node) for node in walk(root) if isinstance(node, ast.Name | ast.Attribute)}
    return {name for name in found if "@" in name or name.startswith(".")} - {SELF}


SELF = "@self"
"""What a method's first parameter is renamed to."""


def integer(node: ast.AST) -> int | None:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
    return None


def same(one: ast.AST, other: ast.AST) -> bool:
    return ast.dump(one).replace("Store()", "Load()") == ast.dump(other).replace(
        "Store()", "Load()"
    )


def assignments(nodes: Iterable[ast.AST]) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target with its value. Tuples are taken apart, and `x += y` is `x = x + y`."""
    for node in nodes:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    yield from unpack(target, value)
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                yield target, value
            case ast.AugAssign(target, operator, value):
                yield target, ast.BinOp(target, operator, value)


def unpack(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    match target, value:
        case ast.Tuple() | ast.List(), ast.IfExp(_, one, other):
            yield from unpack(target, one)
            yield from unpack(target, other)
        case ast.Tuple(parts) | ast.List(parts), ast.Tuple(values) if len(parts) == len(values):
            for part, each in zip(parts, values, strict=True):
                yield from unpack(part, each)
        case ast.Tuple(parts) | ast.List(parts), _:
            for part in parts:
                yield from unpack(part, value)
        case _:
            yield target, value


def steps(nodes: Iterable[ast.AST]) -> Iterator[tuple[ast.expr, ast.operator, ast.expr]]:
    """Each `x += y` or `x -= y`, however it is spelt, as x, the operator and y."""
    for target, value in assignments(nodes):
        for term in only(ast.BinOp, walk(value)):
            if isinstance(term.op, ast.Add | ast.Sub) and place(term.left) == place(target):
                yield target, term.op, term.right
