"""The composite skills of equations, inequalities and expressions."""

from functools import partial

from skillbench.tasks.dice import Dice
from skillbench.tasks.math.atomic import (
    add_multiple_numbers,
    compare_values,
    divide_single_digits,
    mul_two_single_digit_number,
    subtract_two_single_digits,
)
from skillbench.tasks.math.skill import Operands, Work, skill, unordered
from skillbench.tasks.math.values import Numbers, Span, Statement, Sum, linear

FLIPPED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


def _draw_statement(dice: Dice, relation: str, solutions: Span = (-9, 12)) -> Statement:
    slope = dice.between(2, 9) * dice.pick((1, 1, 1, -1))
    constant, x = dice.sign() * dice.between(1, 20), dice.between(*solutions)
    return Statement(linear(slope, constant), relation, slope * x + constant)


def _draw_larger_statement(dice: Dice, relation: str) -> Statement:
    statement = _draw_statement(dice, relation, solutions=(-500, 999))
    return statement if abs(statement.right) >= 1000 else _draw_larger_statement(dice, relation)


def _isolate(work: Work, statement: Statement) -> tuple[int, int]:
    """The slope of `slope*x + constant`, and the x at which the two sides meet."""
    (slope, _), (constant, _) = statement.left.terms
    rest = work(subtract_two_single_digits, statement.right, constant)
    return slope, int(work(divide_single_digits, rest, slope))


@skill(
    instruction="Solve a linear equation for x.",
    wordings=["Solve for x: {0}", "Find x if {0}.", "What value of x satisfies {0}?"],
    rewordings=[
        "Which number x makes {0} true?",
        "Suppose that {0}. How large is x?",
        "The equation {0} has one solution. Can you figure it out?",
        "Isolate x in {0}, and state its value.",
    ],
    draw=lambda dice: (_draw_statement(dice, "="),),
    draw_harder=lambda dice: (_draw_larger_statement(dice, "="),),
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


def _draw_system(dice: Dice, solutions: Span = (-3, 9)) -> Operands:
    x, y, largest = dice.between(*solutions), dice.between(*solutions), dice.pick((1, 2, 3))
    a, b, c, d = (dice.between(1, largest) for _ in range(4))
    d *= dice.sign()
    if a * d == b * c:
        return _draw_system(dice, solutions)
    return tuple(
        Statement(Sum(((p, "x"), (q, "y"))), "=", p * x + q * y) for p, q in ((a, b), (c, d))
    )


def _draw_larger_system(dice: Dice) -> Operands:
    system = _draw_system(dice, solutions=(-30, 99))
    return system if any(abs(each.right) >= 100 for each in system) else _draw_larger_system(dice)


@skill(
    instruction="Solve a system of two linear equations for x and y.",
    kind="pair",
    wordings=["Solve the system {0} and {1}.", "Find x and y if {0} and {1}."],
    rewordings=[
        "Which pair (x, y) makes both {0} and {1} true?",
        "Suppose that {0}, and also that {1}. How large are x and y?",
        "At which point (x, y) do the lines {0} and {1} cross?",
        "The equations {0} and {1} hold together. Can you figure out x and y?",
    ],
    draw=_draw_system,
    draw_harder=_draw_larger_system,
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
    return _claim_about(dice, dice.between(2, 9), dice.between(2, 9))


def _draw_larger_claim(dice: Dice) -> Operands:
    b = dice.between(2, 9)
    return _claim_about(dice, dice.between(1020 // b + 1, 999), b)


def _claim_about(dice: Dice, a: int, b: int) -> Operands:
    c = dice.between(1, 50)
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
    rewordings=[
        "A student writes {0} * {1} + {2} = {3}. Is the student right?",
        "If I multiply {0} by {1} and then add {2}, do I get {3}?",
        "Check this claim: {0} * {1} + {2} = {3}. Does it hold?",
        "Would {0} times {1}, plus {2}, come to {3}?",
    ],
    draw=_draw_claim,
    draw_harder=_draw_larger_claim,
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
    rewordings=[
        "Which values of x make {0} true?",
        "Suppose that {0}. What does that say about x?",
        "Isolate x in {0}, and state the resulting inequality.",
        "Describe all numbers x that satisfy {0}.",
    ],
    draw=lambda dice: (_draw_statement(dice, dice.pick(list(FLIPPED))),),
    draw_harder=lambda dice: (_draw_larger_statement(dice, dice.pick(list(FLIPPED))),),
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


def _draw_expression(dice: Dice, sizes: Span = (1, 9)) -> Operands:
    letters = ["x", *dice.shuffled(["x", "", ""][: dice.between(2, 3)])]
    terms = tuple((dice.between(*sizes) * dice.pick((1, 1, -1)), letter) for letter in letters)
    expression = Sum(terms, factor=dice.pick((1, 1, dice.between(2, 5))))
    return (expression,) if sum(expression.coefficients("x")) else _draw_expression(dice, sizes)


@skill(
    instruction="Simplify an expression: combine like terms and remove any parentheses.",
    kind="expression",
    wordings=["Simplify {0}.", "Write {0} in its simplest form, without parentheses."],
    rewordings=[
        "Collect the like terms of {0}, leaving no brackets.",
        "Can you rewrite {0} with as few terms as possible and no brackets?",
        "Tidy up the expression {0} so that it is fully expanded and combined.",
        "Once it is expanded and its like terms are merged, how does {0} read?",
    ],
    draw=_draw_expression,
    draw_harder=partial(_draw_expression, sizes=(10, 99)),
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
