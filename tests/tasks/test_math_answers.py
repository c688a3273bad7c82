"""Every SkillSet-Math answer, worked out again from the text of its question alone."""

import ast
import math
import operator
import re
from fractions import Fraction
from functools import cache

import pytest
import sympy

from skillbench.tasks.math import COMPOSITE, SKILLS, items
from skillbench.tasks.math.splits import SPLITS

NUMBER = r"-?\d+(?:\.\d+)?"
LIST = r"\[[^\]]*\]"
TERM = rf"\(*(?:-?\b\d*[xy]\b|{NUMBER})\)*"
EXPRESSION = rf"(?:-?\d+(?=\())?{TERM}(?: ?(?:[-+*/]|mod) ?{TERM})*"
STATEMENT = re.compile(rf"({EXPRESSION}) ?([<>]=?|=) ?({EXPRESSION})")
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
}
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
PLACES = {
    "thousandth": -3,
    "hundredth": -2,
    "tenth": -1,
    "one": 0,
    "whole number": 0,
    "ten": 1,
    "hundred": 2,
    "thousand": 3,
    "ten thousand": 4,
}


@cache
def all_items(skill):
    return [item for split in SPLITS for item in items(skill, split)]


def find(pattern, text):
    match = re.search(pattern, text, re.IGNORECASE)
    assert match, f"cannot find {pattern!r} in {text!r}"
    return match


def numbers(text):
    return [Fraction(number) for number in re.findall(NUMBER, text)]


def evaluate(expression, **variables):
    """The exact value of school notation such as `2(3x - 1)` or `7 mod 2`."""
    source = re.sub(r"(?<=\d)(?=[xy(])", "*", expression).replace("mod", "%")

    def value(node):
        match node:
            case ast.BinOp(left, op, right):
                return OPERATORS[type(op)](value(left), value(right))
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.Name(name):
                return variables[name]
            case ast.Constant():
                return Fraction(source[node.col_offset : node.end_col_offset])
        raise ValueError(f"cannot evaluate {expression!r}")

    return value(ast.parse(source, mode="eval").body)


def coefficients(left, right="0"):
    """The a, b and c for which left - right is ax + by + c."""
    c, at_x, at_y, elsewhere = (
        evaluate(f"{left} - ({right})", x=x, y=y) for x, y in [(0, 0), (1, 0), (0, 1), (7, 11)]
    )
    a, b = at_x - c, at_y - c
    assert elsewhere == 7 * a + 11 * b + c, f"{left} - ({right}) is not linear"
    return a, b, c


def place(question):
    name = find(rf"\b({'|'.join(PLACES)})s?(?: place| digit| position| column|[.,?])", question)[1]
    return Fraction(10) ** PLACES[name]


def list_and_numbers(question):
    """The question's list, then its other numbers, leaving out those of a stated convention."""
    rest = re.sub(rf"{LIST}|from 0|-1 if", "", question, flags=re.IGNORECASE)
    return numbers(find(LIST, question)[0]), *numbers(rest)


def digits(question):
    (number,) = re.findall(r"\d+", question)
    listed = [int(digit) for digit in number]
    return (
        listed[::-1]
        if re.search("reverse|last to|backwards|right to left|on the right", question)
        else listed
    )


def add(question):
    find(r"\+|plus|add|sum|total|increased|more than|go up", question)
    return sum(numbers(question))


def minuend_first(question):
    return numbers(question)[
        :: -1 if re.search(r"\d (from|away from|less than) \d", question) else 1
    ]


def subtract(question):
    find(" - |minus|subtract|away|decreased|less than|go down", question)
    a, b = minuend_first(question)
    return a - b


def multiply(question):
    find(r"\*|times|multipl|product|×|factor of", question)
    a, b = numbers(question)
    return a * b


def divide(question):
    find("/|÷|divid|quotient|go into|multiplied by .* gives", question)
    a, b = numbers(question)
    if re.search("go into|gives", question):
        a, b = b, a
    assert a % b == 0, f"{question!r} does not come out even"
    return a / b


def compare(question):
    a, b = numbers(question)
    return next(symbol for symbol in "<=>" if RELATIONS[symbol](a, b))


def carries(question):
    find("ones.*carry|carr(y|ied).*ones", question)
    a, b = numbers(question)
    return a % 10 + b % 10 >= 10


def borrows(question):
    find("ones.*borrow|borrow.*ones", question)
    a, b = minuend_first(question)
    assert a >= b, f"{question!r} cannot be done in columns"
    return a % 10 < b % 10


def remainder(question):
    find("mod|remainder|left over", question)
    a, b = numbers(question)
    assert min(a, b) >= 0, f"{question!r} leaves the sign of the remainder open"
    return a % b


def digit_in_place(question):
    find("digit", question)
    (number,) = numbers(question)
    return number // place(question) % 10


def shift(question):
    (number,) = numbers(question)
    places = ["one", "two", "three", "four"].index(find(r"(\w+) places?", question)[1]) + 1
    factor = 10**places
    return number * factor if find("left|right", question)[0] == "right" else number / factor


def element(question):
    find("from 0", question)
    values, index = list_and_numbers(question)
    return dict(enumerate(values))[index]


def length(question):
    find("length|how many|how long|count the|number of items", question)
    (values,) = list_and_numbers(question)
    return len(values)


def append(question):
    find("append|the end|its last|after the last", question)
    values, last = list_and_numbers(question)
    return [*values, last]


def sum_of_range(question):
    find("inclusive|ends included|and including|end with|at least.*at most", question)
    low, high = map(int, numbers(question))
    return sum(range(low, high + 1))


def round_half_up(question):
    find(r"halves round\w* up|ties? go\w* up|upwards in a tie|halfway, go up", question)
    (number,) = numbers(question)
    assert number >= 0, f"{question!r} leaves open which way is up"
    unit = place(question)
    return (number + unit / 2) // unit * unit


def percentage(question):
    find("%|per ?cent of", question)
    percent, whole = numbers(question)
    return percent * whole / 100


def gcd(question):
    find("gcd|(greatest|highest) common|largest .* divides both|share .* biggest", question)
    a, b = map(int, numbers(question))
    return math.gcd(a, b)


def solve_equation(question):
    ((left, relation, right),) = STATEMENT.findall(question)
    assert relation == "="
    a, _, c = coefficients(left, right)
    return -c / a


def solve_system(question):
    first, second = (coefficients(left, right) for left, _, right in STATEMENT.findall(question))
    (a, b, c), (d, e, f) = first, second
    determinant = a * e - b * d
    assert determinant, f"{question!r} has no single solution"
    return (b * f - c * e) / determinant, (c * d - a * f) / determinant


def equation_holds(question):
    for words, sign in {
        " by | times ": " * ",
        " and then add |, plus ": " + ",
        " equal |, do I get |, come to ": " = ",
    }.items():
        question = re.sub(words, sign, question)
    ((left, relation, right),) = STATEMENT.findall(question)
    return RELATIONS[relation](evaluate(left), evaluate(right))


def solve_inequality(question):
    """Find where the sides meet, then try the inequality there and on either side."""
    ((left, relation, right),) = STATEMENT.findall(question)
    a, _, c = coefficients(left, right)
    bound = -c / a
    below, at, above = (
        RELATIONS[relation](evaluate(left, x=x), evaluate(right, x=x))
        for x in (bound - 1, bound, bound + 1)
    )
    return f"x {'<' * below}{'>' * above}{'=' * at} {bound}"


def simplify(question):
    (expression,) = re.findall(EXPRESSION, question)
    return coefficients(expression)


def in_range(question):
    find("inclusive|at least.*at most|ends included|and including|<=|no lower.*no higher", question)
    number, low, high = numbers(question)
    if "<=" in question:
        number, low = low, number
    assert low <= high, f"{question!r} has its ends the wrong way round"
    return low <= number <= high


def search(question):
    for convention in ("from 0", "first|earliest", "-1 if"):
        find(convention, question)
    values, target = list_and_numbers(question)
    return values.index(target) if target in values else -1


def reverse(question):
    find("reverse|backwards|right to left|flip|opposite order", question)
    (values,) = list_and_numbers(question)
    return values[::-1]


def count(question):
    find("occur|how often|equal to|tally|number of times", question)
    values, target = list_and_numbers(question)
    return values.count(target)


SOLVERS = {
    "extract_digits": ("list", digits),
    "reverse_digits": ("list", digits),
    "add_two_single_digits": ("number", add),
    "subtract_two_single_digits": ("number", subtract),
    "mul_two_single_digit_number": ("number", multiply),
    "divide_single_digits": ("number", divide),
    "add_multiple_numbers": ("number", add),
    "compare_values": ("relation", compare),
    "detect_carry": ("boolean", carries),
    "detect_borrow": ("boolean", borrows),
    "modulo_operation": ("number", remainder),
    "get_place_value": ("number", digit_in_place),
    "shift_decimal": ("number", shift),
    "list_index": ("number", element),
    "list_length": ("number", length),
    "list_append": ("list", append),
    "multi_digit_addition": ("number", add),
    "multi_digit_subtraction": ("number", subtract),
    "multi_digit_multiplication": ("number", multiply),
    "long_division": ("number", divide),
    "decimal_addition": ("number", add),
    "sum_of_range": ("number", sum_of_range),
    "rounding_numbers": ("number", round_half_up),
    "percentage_calculation": ("number", percentage),
    "greatest_common_divisor": ("number", gcd),
    "solve_linear_equation": ("number", solve_equation),
    "solve_system_two_equations": ("pair", solve_system),
    "check_equation_validity": ("boolean", equation_holds),
    "inequality_solving": ("inequality", solve_inequality),
    "algebraic_simplification": ("expression", simplify),
    "range_validation": ("boolean", in_range),
    "linear_search": ("number", search),
    "reverse_list": ("list", reverse),
    "count_occurrences": ("number", count),
}
# For each kind, the form that a reference answer must have, and how to read its value.
FORMS = {
    "number": (NUMBER, Fraction),
    "boolean": ("yes|no", lambda answer: answer == "yes"),
    "list": (rf"\[{NUMBER}(, {NUMBER})*\]", numbers),
    "pair": (rf"\({NUMBER}, {NUMBER}\)", lambda answer: tuple(numbers(answer))),
    "relation": ("[<=>]", str),
    "inequality": (rf"x [<>]=? {NUMBER}", str),
    "expression": (r"-?([2-9]|[1-9]\d+)?x( [-+] [1-9]\d*)?|-?\d+", coefficients),
}


@pytest.mark.parametrize("skill", SKILLS)
def test_answers_follow_from_the_questions(skill):
    kind, solve = SOLVERS[skill]
    form, read = FORMS[kind]
    for item in all_items(skill):
        assert item.kind == kind, item
        assert re.fullmatch(form, item.answer), item
        assert read(item.answer) == solve(item.question), item


def test_sympy_agrees_on_the_inequalities():
    x = sympy.Symbol("x", real=True)

    def solutions(text):
        ((left, relation, right),) = STATEMENT.findall(text)
        return RELATIONS[relation](evaluate(left, x=x), evaluate(right, x=x)).as_set()

    for item in items("inequality_solving", "test", limit=10):
        assert solutions(item.answer) == solutions(item.question), item


def test_operands_are_the_compared_numbers_in_order():
    for item in all_items("compare_values"):
        assert [Fraction(operand) for operand in item.operands] == numbers(item.question), item


@pytest.mark.parametrize("skill", SKILLS)
def test_nothing_shows_a_negative_zero(skill):
    for item in all_items(skill):
        text = f"{item.question}\n{item.answer}\n{item.derivation}"
        assert not re.search(r"(?<![\d)])-0(?!\.?\d)", text), item


@pytest.mark.parametrize("skill", SKILLS)
def test_only_composites_have_derivations(skill):
    assert {bool(item.derivation) for item in all_items(skill)} == {skill in COMPOSITE}


@pytest.mark.parametrize("skill", COMPOSITE)
def test_derivations_run_the_parts_in_order_and_end_in_the_answer(skill):
    for item in all_items(skill):
        *steps, conclusion = item.derivation.splitlines()
        assert len(steps) == len(item.parts), item
        for number, (step, part) in enumerate(zip(steps, item.parts, strict=True), start=1):
            assert re.match(rf"{number}\. {part}\b\W+\w", step), item
        assert conclusion.removesuffix(".").endswith(f" {item.answer}"), item


@cache
def holds(left, relation, right):
    return RELATIONS[relation](evaluate(left), evaluate(right))


def claims(derivation):
    """The equations and inequalities that have only numbers on both sides."""
    statements = STATEMENT.findall(derivation)
    return [claim for claim in statements if not re.search("[xy]", "".join(claim))]


def test_claims_are_found_and_judged():
    text = "1. step: 7+3=10; -1-1=-3 yes; 9 mod 4 = 1; 2 - (-5) = 7; 0.3 < 0.25; 54 -> 540; x > 2"
    assert [holds(*claim) for claim in claims(text)] == [True, False, True, True, False]


@pytest.mark.parametrize("skill", [skill for skill in COMPOSITE if skill != "reverse_list"])
def test_the_arithmetic_in_derivations_is_true(skill):
    for item in all_items(skill):
        claimed = claims(item.derivation)
        assert claimed, item
        assert [claim for claim in claimed if not holds(*claim)] == [], item
