"""The composite skills of equations, inequalities and expressions."""

from skillbench.tasks.dice import Dice
from skillbench.tasks.math.atomic import (
    add_multiple_numbers,
    compare_values,
    divide_single_digits,
    mul_two_single_digit_number,
    subtract_two_single_digits,
)
from skillbench.tasks.math.skill import Operands, Work, skill, unordered
from skillbench.tasks.math.values import Numbers, Statement, Sum, linear

FLIPPED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


def _draw_statement(dice: Dice, relation: str) -> Statement:
    slope = dice.between(2, 9) * dice.pick((1, 1, 1, -1))
    constant, x = dice.sign() * dice.between(1, 20), dice.between(-9, 12)
    return Statement(linear(slope, constant), relation, slope * x + constant)


def _isolate(work: Work, statement: Statement) -> tuple[int, int]:
    """The slope of `slope*x + constant`, and the x at which the two sides meet."""
    (slope, _), (constant, _) = statement.left.terms
    rest = work(subtract_two_single_digits, statement.right, constant)
    return slope, int(work(divide_single_digits, rest, slope))


@skill(
    instruction="Solve a linear equation for x.",
    wordings=["Solve for x: {0}", "Find x if {0}.", "What value of x satisfies {0}?"],
    draw=lambda dice: (_draw_statement(dice, "="),),
    parts=(subtract_two_single_digits, divide_single_digits, compare_values),
    procedure=(
        "Subtract the constant from both sides.",
        "Divide by the coefficient of x.",
        "Check that both sides are equal for this x.",
    ),
)
def solve_linear_equation(work: Work, equation: Statement) -> int:
    slope, x = _isolate(work, equation)
    (constant,) = equation.left.coefficients("")
    check = f"{slope}*{x}{constant:+} {{result}} {{1}}"
    work(compare_values, slope * x + constant, equation.right, note=check)
    return x


def _draw_system(dice: Dice) -> Operands:
    x, y, largest = dice.between(-3, 9), dice.between(-3, 9), dice.pick((1, 2, 3))
    a, b, c, d = (dice.between(1, largest) for _ in range(4))
    d *= dice.sign()
    if a * d == b * c:
        return _draw_system(dice)
    return tuple(
        Statement(Sum(((p, "x"), (q, "y"))), "=", p * x + q * y) for p, q in ((a, b), (c, d))
    )


@skill(
    instruction="Solve a system of two linear equations for x and y.",
    kind="pair",
    wordings=["Solve the system {0} and {1}.", "Find x and y if {0} and {1}."],
    draw=_draw_system,
    fact=unordered,
    parts=(mul_two_single_digit_number, subtract_two_single_digits, divide_single_digits),
    procedure=(
        "For ax + by = e and cx + dy = f, multiply crosswise: ad, bc, ed, bf, af, ec.",
        "Subtract in pairs: ad - bc, ed - bf, af - ec.",
        "Divide the second difference by the first for x, and the third by the first for y.",
    ),
)
def solve_system_two_equations(work: Work, first: Statement, second: Statement) -> tuple[int, int]:
    def cross(p: int, q: int, r: int, s: int) -> int:
        products = work(mul_two_single_digit_number, p, q), work(mul_two_single_digit_number, r, s)
        return work(subtract_two_single_digits, *products)

    ((a, _), (b, _)), e = first.left.terms, first.right
    ((c, _), (d, _)), f = second.left.terms, second.right
    determinant = cross(a, d, b, c)
    x = work(divide_single_digits, cross(e, d, b, f), determinant)
    y = work(divide_single_digits, cross(a, f, e, c), determinant)
    return int(x), int(y)


def _draw_claim(dice: Dice) -> Operands:
    a, b, c = dice.between(2, 9), dice.between(2, 9), dice.between(1, 50)
    error = dice.pick((0, 0, 0, 1, 2, dice.between(3, 20)))
    return a, b, c, abs(a * b + c + dice.sign() * error)


@skill(
    instruction="Decide whether an equation is true.",
    kind="boolean",
    wordings=[
        "Is the equation {0} * {1} + {2} = {3} true?",
        "Does {0} * {1} + {2} equal {3}?",
        "Is it correct that {0} * {1} + {2} = {3}?",
    ],
    draw=_draw_claim,
    fact=lambda a, b, c, claimed: (*unordered(a, b), c, claimed),
    parts=(mul_two_single_digit_number, add_multiple_numbers, compare_values),
    procedure=(
        "Do the multiplication.",
        "Add the remaining number.",
        "Compare the result with the right side.",
    ),
)
def check_equation_validity(work: Work, a: int, b: int, c: int, claimed: int) -> bool:
    left = work(add_multiple_numbers, Numbers((work(mul_two_single_digit_number, a, b), c)))
    return work(compare_values, left, claimed) == "="


@skill(
    instruction="Solve a linear inequality for x.",
    kind="inequality",
    wordings=["Solve for x: {0}", "Solve the inequality {0}.", "For which real x is {0}?"],
    draw=lambda dice: (_draw_statement(dice, dice.pick(list(FLIPPED))),),
    parts=(subtract_two_single_digits, divide_single_digits, compare_values),
    procedure=(
        "Subtract the constant from both sides.",
        "Divide by the coefficient of x.",
        "Flip the direction of the inequality if that coefficient is negative.",
    ),
)
def inequality_solving(work: Work, inequality: Statement) -> Statement:
    slope, bound = _isolate(work, inequality)
    flip = work(compare_values, slope, 0) == "<"
    work.remark("so flip the direction" if flip else "so keep the direction")
    relation = FLIPPED[inequality.relation] if flip else inequality.relation
    return Statement(linear(1, 0), relation, bound)


def _draw_expression(dice: Dice) -> Operands:
    letters = ["x", *dice.shuffled(["x", "", ""][: dice.between(2, 3)])]
    terms = tuple((dice.between(1, 9) * dice.pick((1, 1, -1)), letter) for letter in letters)
    expression = Sum(terms, factor=dice.pick((1, 1, dice.between(2, 5))))
    return (expression,) if sum(expression.coefficients("x")) else _draw_expression(dice)


@skill(
    instruction="Simplify an expression: combine like terms and remove any parentheses.",
    kind="expression",
    wordings=["Simplify {0}.", "Write {0} in its simplest form, without parentheses."],
    draw=_draw_expression,
    fact=lambda expression: (Sum(tuple(sorted(expression.terms)), expression.factor),),
    parts=(add_multiple_numbers, mul_two_single_digit_number, compare_values),
    procedure=(
        "Add the coefficients of x, and add the constants.",
        "Multiply both sums by the factor before the parentheses, or by 1 if there is none.",
        "Compare the constant with 0 to find its sign.",
    ),
)
def algebraic_simplification(work: Work, expression: Sum) -> Sum:
    def collect(letter: str) -> int:
        terms = expression.coefficients(letter)
        total = work(add_multiple_numbers, terms, note="" if terms[1:] else "{result}")
        return work(mul_two_single_digit_number, expression.factor, total)

    slope, constant = collect("x"), collect("")
    work(compare_values, constant, 0)
    return linear(slope, constant)


SKILLS = (
    solve_linear_equation,
    solve_system_two_equations,
    check_equation_validity,
    inequality_solving,
    algebraic_simplification,
)
