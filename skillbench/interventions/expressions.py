"""Expressions over directions, such as `a - b + 0.5*c` and `unit(a + b)`."""

import ast
from collections.abc import Callable

from torch import Tensor

from skillbench.interventions.direction import total, unit
from skillbench.tasks.inputs.errors import InputError

MAX_LENGTH = 1000


def names_in(expression: str) -> list[str]:
    tree = _parse(expression)
    functions = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return [n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and n not in functions]


def evaluate(expression: str, lookup: Callable[[str], Tensor]) -> Tensor:
    """The expression's `[blocks, width]` value. Python parses it, but nothing is executed."""

    def terms(node: ast.expr, weight: float) -> list[Tensor]:
        match node:
            case ast.Name(name):
                return [weight * lookup(name)]
            case ast.UnaryOp(ast.UAdd() | ast.USub() as sign, operand):
                return terms(operand, _signed(sign, weight))
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                return terms(left, weight) + terms(right, _signed(sign, weight))
            case ast.BinOp(left, ast.Mult(), right) if (factor := _number(left)) is not None:
                return terms(right, weight * factor)
            case ast.BinOp(left, ast.Mult(), right) if (factor := _number(right)) is not None:
                return terms(left, weight * factor)
            case ast.BinOp(left, ast.Div(), right) if divisor := _number(right):
                return terms(left, weight / divisor)
            case ast.Call(ast.Name("unit"), [inner], []):
                return [weight * unit(total(terms(inner, 1.0), ast.unparse(inner)))]
        raise _unreadable(ast.unparse(node))

    try:
        return total(terms(_parse(expression), 1.0), expression)
    except (RecursionError, OverflowError):
        raise _unreadable(expression) from None


def _parse(expression: str) -> ast.expr:
    if len(expression) > MAX_LENGTH:
        raise InputError(f"the expression is over {MAX_LENGTH:,} characters long; shorten it")
    try:
        return ast.parse(expression.strip().replace("−", "-"), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _unreadable(expression) from None


def _number(node: ast.expr) -> float | None:
    match node:
        case ast.Constant(int(value) | float(value)):
            return float(value)
        case ast.UnaryOp(ast.UAdd() | ast.USub() as sign, ast.Constant(int(value) | float(value))):
            return _signed(sign, value)
    return None


def _signed(sign: ast.AST, weight: float) -> float:
    return -weight if isinstance(sign, ast.Sub | ast.USub) else weight


def _unreadable(text: str) -> InputError:
    return InputError(
        f"cannot read {text[:60]!r} as a sum of directions; write it like a - b + 0.5*c "
        "or unit(a + b)"
    )
