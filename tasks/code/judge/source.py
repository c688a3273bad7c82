"""Source text to a syntax tree of bounded size, without the statements that cannot run."""

import ast
import textwrap

from skillbench.tasks.code import definitions
from skillbench.tasks.code.judge.syntax import Definition, Function, only

MAX_CHARACTERS = 50_000
MAX_NODES = 5_000
MAX_DEPTH = 60


def parse(code: str) -> ast.Module | None:
    """None for code that is not Python or is past a limit."""
    if len(code) > MAX_CHARACTERS:
        return None
    statements = definitions.parse(
        textwrap.dedent(code.removeprefix("\ufeff").replace("\r\n", "\n"))
    )
    if statements is None:
        return None
    tree = ast.Module(statements, [])
    if not _within_limits(tree):
        return None
    _prune(tree)
    return tree


def _within_limits(tree: ast.Module) -> bool:
    level: list[ast.AST] = [tree]
    size = 0
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        size += len(level)
    return not level and size <= MAX_NODES


def _prune(node: ast.AST) -> None:
    for field in ("body", "orelse"):
        if isinstance(block := getattr(node, field, None), list):
            setattr(node, field, _reachable(block))
    for child in ast.iter_child_nodes(node):
        _prune(child)


def _reachable(block: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that can run, with every named function written as a plain `def`."""
    kept: list[ast.stmt] = []
    for statement in block:
        match statement:
            case ast.If(test=ast.Constant(value)):
                kept += _reachable(statement.body if value else statement.orelse)
            case ast.While(test=ast.Constant(value)) if not value:
                pass
            case ast.Assign([ast.Name(name)], ast.Lambda(arguments, result)):
                kept.append(Function(name, arguments, [ast.Return(result)], []))
            case ast.Assign([ast.Name(name)], ast.Call(wrapper, [ast.Lambda(arguments, result)])):
                kept.append(Function(name, arguments, [ast.Return(result)], [wrapper]))
            case ast.Assign([ast.Name(name)], ast.Call(wrapper, [ast.Name(wrapped)])) if (
                name == wrapped and (earlier := [f for f in only(Function, kept) if f.name == name])
            ):
                earlier[-1].decorator_list.append(wrapper)
            case ast.AsyncFunctionDef(name, arguments, body, decorators):
                kept.append(Function(name, arguments, body, decorators))
            case _:
                kept.append(statement)
        if kept and _exits(kept[-1]):
            break
    latest = {each.name: each for each in kept if isinstance(each, Definition)}
    return [each for each in kept if not isinstance(each, Definition) or latest[each.name] is each]


def _exits(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return any(map(_exits, statement.body)) and any(map(_exits, statement.orelse))
    return isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue)
