"""Whether the last function of a response is whole. Python that is cut off often still parses."""

import ast
from typing import Literal

from skillbench.tasks.code.definitions import Function, same_name

Ending = Literal["fence", "open block", "bare"]
"""Where text stops: at a fence, within a block that was never closed, or outside any block."""
_Reference = ast.Name | ast.Attribute | ast.Subscript


def is_cut(last: ast.stmt, ending: Ending, entry: str | None) -> bool:
    """Whether a response that ends in this statement stopped in the middle of a function.

    An open block is itself a sign of a cut, so there the function must return on every path. Bare
    code may also return from within its last statement, or work in place. The function that was
    asked for, `entry`, owes an answer: only a loop that returns will do.
    """
    if isinstance(last, ast.ClassDef):
        return is_cut(last.body[-1], ending, entry)
    if not isinstance(last, Function) or ends_in_return(last.body):
        return False
    if ending != "bare":
        return True
    final = last.body[-1]
    if same_name(last.name, entry or ""):
        return not (isinstance(final, ast.For | ast.While) and _answers(final))
    return not (_answers(final) or _has_effect(last) or isinstance(final, ast.Pass))


def ends_in_return(body: list[ast.stmt]) -> bool:
    """No path falls off the end. It does not recurse, as a chain of `elif` may be very deep."""
    blocks = [body]
    for block in blocks:
        match block[-1:]:
            case [ast.Return(value=ast.expr()) | ast.Raise() | ast.While(test=ast.Constant())]:
                pass
            case [ast.If(body=then, orelse=otherwise)]:
                blocks += [then, otherwise]
            case [ast.Try(body=inner) | ast.With(body=inner)]:
                blocks.append(inner)
            case _:
                return False
    return True


def _answers(statement: ast.stmt) -> bool:
    """It may return a value from the function that it is in."""
    returns = (node for node in ast.walk(statement) if isinstance(node, ast.Return))
    return not isinstance(statement, Function) and any(each.value for each in returns)


def _has_effect(function: Function) -> bool:
    """It yields, asserts, or calls or changes something other than the objects that it makes."""
    nodes = list(ast.walk(function))
    assigned = [
        (target.id, node.value)
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    ]
    borrowed = {name for name, value in assigned if isinstance(value, _Reference)}
    own = {name for name, _ in assigned} - borrowed
    for node in nodes:
        match node:
            case ast.Yield() | ast.YieldFrom() | ast.Global() | ast.Assert():
                return True
            case (
                ast.Expr(ast.Call(subject))
                | ast.Subscript(subject, ctx=ast.Store())
                | ast.Attribute(subject, ctx=ast.Store())
            ):
                while isinstance(subject, ast.Subscript | ast.Attribute):
                    subject = subject.value
                if not (isinstance(subject, ast.Name) and subject.id in own):
                    return True
    return False
