"""Tell the user's names from the library's, so that nothing later depends on a spelling.

A variable, function or class becomes `name@scope`, a method or class attribute `.name`, and an
imported name what the library calls it. A name that is bound nowhere is the library's as well,
since solutions often leave their imports out.
"""

import ast
from collections import ChainMap
from collections.abc import Iterator
from itertools import count

from skillbench.tasks.code.judge.syntax import SELF, Comprehension, Definition, Function, only

Scope = Definition | ast.Lambda | Comprehension


def qualify(tree: ast.Module) -> None:
    _rename(tree, ChainMap(), count(), method=False)


def parameters(function: Function) -> list[str]:
    signature = function.args
    return [each.arg for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)]


def written_name(function: Function) -> str:
    """The name as it stood in the source."""
    return function.name.removeprefix(".").partition("@")[0]


def _rename(
    scope: ast.AST, outer: ChainMap[str, str], numbers: Iterator[int], method: bool
) -> None:
    nodes = list(_own(scope))
    in_class = isinstance(scope, ast.ClassDef)
    spelling = ".{}" if in_class else f"{{}}@{next(numbers)}"
    names = outer.new_child({name: spelling.format(name) for name in _bound(nodes)})
    for alias in only(ast.alias, nodes):
        names[alias.asname or alias.name] = alias.name.rpartition(".")[2]
    if method and isinstance(scope, Function) and not _static(scope):
        names.update(dict.fromkeys(parameters(scope)[:1], SELF))
    for node in nodes:
        if isinstance(node, Scope):
            _rename(node, outer if in_class else names, numbers, method=in_class)
        match node:
            case ast.Name():
                node.id = names.get(node.id, node.id)
            case ast.arg():
                node.arg = names[node.arg]
            case Function() | ast.ClassDef():
                node.name = names.get(node.name, node.name)


def _own(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Scope):
            yield from _own(child)


def _bound(nodes: list[ast.AST]) -> set[str]:
    bound, shared = set(), set()
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | Function(name) | ast.ClassDef(name):
                bound.add(name)
            case ast.Global(names) | ast.Nonlocal(names):
                shared.update(names)
    return bound - shared


def _static(method: Function) -> bool:
    return any(name.id == "staticmethod" for name in only(ast.Name, method.decorator_list))
