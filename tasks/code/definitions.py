"""The functions that a model's code defines, and which of them is the one that was asked for."""

import ast
import re
import threading
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef

SCAFFOLDING = re.compile(r"main$|(run_?)?tests?(_|\d|$|[A-Z])|Test")

_PARSING = threading.Lock()  # `catch_warnings` is not thread-safe


@dataclass(frozen=True)
class FunctionName:
    name: str
    owner: str | None = None
    """The class, if the function is a method."""


def parse(code: str) -> list[ast.stmt] | None:
    """The top-level statements, or None for anything that Python cannot read."""
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):  # such as of a model's "\d"
            return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def same_name(one: str, other: str) -> bool:
    """True of `coin_change` and `coinChange`."""
    return one.replace("_", "").lower() == other.replace("_", "").lower()


def is_scaffolding(definition: Definition) -> bool:
    """True of a test, a `main()` or a dunder method. A `test_prime(n)` may be the solution."""
    parameters = [] if isinstance(definition, ast.ClassDef) else definition.args.args
    takes_input = any(parameter.arg != "self" for parameter in parameters)
    return definition.name.startswith("__") or (
        bool(SCAFFOLDING.match(definition.name)) and not takes_input
    )


def mentioned(nodes: Iterable[ast.AST]) -> set[str]:
    return {
        inner.id if isinstance(inner, ast.Name) else inner.attr
        for node in nodes
        for inner in ast.walk(node)
        if isinstance(inner, ast.Name | ast.Attribute)
    }


def functions(statements: Iterable[ast.stmt]) -> dict[FunctionName, Function]:
    """Top-level functions and methods. As in Python, a later one replaces its namesake."""
    defined: dict[FunctionName, Function] = {}
    for node in statements:
        owner, members = (
            (node.name, node.body) if isinstance(node, ast.ClassDef) else (None, [node])
        )
        defined |= {FunctionName(f.name, owner): f for f in members if isinstance(f, Function)}
    return defined


def find_function(statements: Iterable[ast.stmt], name: str) -> FunctionName | None:
    """The function of that name in any spelling, or else the only one that no other calls."""
    defined = functions(statements)
    if named := [each for each in defined if same_name(each.name, name)]:
        return max(named, key=lambda e: (e.owner in (None, "Solution"), e.name == name))
    candidates = {
        each: function
        for each, function in defined.items()
        if each.owner in (None, "Solution") and not is_scaffolding(function)
    }
    called = {used for f in candidates.values() for used in mentioned([f]) - {f.name}}
    roots = [each for each in candidates if each.name not in called]
    return roots[0] if len(roots) == 1 else None
