"""The composite skills of written arithmetic."""

from decimal import Decimal
from itertools import product, zip_longest
from math import gcd

from skillbench.tasks.dice import Dice
from skillbench.tasks.math.atomic import (
    PLACES,
    SHIFTS,
    add_multiple_numbers,
    add_two_single_digits,
    compare_values,
    detect_borrow,
    detect_carry,
    divide_single_digits,
    extract_digits,
    get_place_value,
    modulo_operation,
    mul_two_single_digit_number,
    reverse_digits,
    shift_decimal,
    subtract_two_single_digits,
)
from skillbench.tasks.math.phrases import (
    REWORDED_DIFFERENCES,
    REWORDED_PRODUCTS,
    REWORDED_QUOTIENTS,
    REWORDED_SUMS,
    asking_for,
)
from skillbench.tasks.math.skill import Operands, Work, skill, unordered
from skillbench.tasks.math.values import Number, Numbers, draw_decimal, draw_exactly, trimmed

PLACE_NAMES = {power: name for name, power in PLACES.items()}
ROUNDINGS = {"tenth": -1, "whole number": 0, "ten": 1, "hundred": 2, "thousand": 3}


def _columns(work: Work, a: Number | str, b: Number | str) -> list[tuple[int, int]]:
    """The digits of two numbers, paired from the right."""
    top, bottom = work(extract_digits, a), work(extract_digits, b)
    return list(zip_longest(top[::-1], bottom[::-1], fillvalue=0))


def _read_backwards(work: Work, digits: str) -> int:
    return int("".join(map(str, work(reverse_digits, digits))))


def _add_columns(work: Work, a: Number | str, b: Number | str) -> str:
    """The digits of the sum in the order that they are found: from the right."""
    digits, carry = "", False
    for x, y in _columns(work, a, b):
        total = work(add_two_single_digits, x, y) + carry
        shown = f"{x + y}+1={total}" if carry else total
        carry = work(detect_carry, x, y, carry, note=f"{shown} {{result}}")
        digits += str(total % 10)
    return digits + "1" * carry


@skill(
    instruction="Add two multi-digit numbers.",
    wordings=asking_for("{0} + {1}", "the sum of {0} and {1}"),
    rewordings=REWORDED_SUMS,
    draw=lambda dice: (dice.digits(3, 5), dice.digits(3, 4)),
    draw_harder=lambda dice: (dice.digits(6, 6), dice.digits(4, 5)),
    fact=unordered,
    parts=(extract_digits, add_two_single_digits, detect_carry, reverse_digits),
    procedure=(
        "Split both numbers into digits.",
        "Add the digits of each column, from the right.",
        "Carry 1 to the next column wherever the total is 10 or more.",
        "Reverse the digits that you wrote down.",
    ),
)
def multi_digit_addition(work: Work, a: int, b: int) -> int:
    return _read_backwards(work, _add_columns(work, a, b))


@skill(
    instruction="Subtract one multi-digit number from another.",
    wordings=asking_for("{0} - {1}", "{0} minus {1}"),
    rewordings=REWORDED_DIFFERENCES,
    draw=lambda dice: tuple(sorted((dice.digits(3, 4), dice.digits(3, 4)), reverse=True)),
    draw_harder=lambda dice: tuple(sorted((dice.digits(5, 5), dice.digits(4, 5)), reverse=True)),
    parts=(extract_digits, subtract_two_single_digits, detect_borrow, reverse_digits),
    procedure=(
        "Split both numbers into digits.",
        "Subtract the digits of each column, from the right.",
        "Borrow 10 from the next column wherever the result is negative.",
        "Reverse the digits that you wrote down.",
    ),
)
def multi_digit_subtraction(work: Work, a: int, b: int) -> int:
    digits, borrow = "", False
    for x, y in _columns(work, a, b):
        rest = work(subtract_two_single_digits, x, y, note="{0}-{1}={result}") - borrow
        shown = f"{x - y}-1={rest}" if borrow else rest
        borrow = work(detect_borrow, x, y, borrow, note=f"{shown} {{result}}")
        digits += str(rest + 10 * borrow)
        if borrow:
            work.remark(f"leaving {digits[-1]}")
    return _read_backwards(work, digits)


@skill(
    instruction="Multiply two numbers.",
    wordings=asking_for("{0} * {1}", "{0} times {1}"),
    rewordings=REWORDED_PRODUCTS,
    draw=lambda dice: dice.pick(
        [(dice.digits(2, 3), dice.between(2, 9)), (dice.digits(2, 2), dice.digits(2, 2))]
    ),
    draw_harder=lambda dice: (dice.digits(4, 4), dice.between(2, 9)),
    fact=unordered,
    parts=(extract_digits, mul_two_single_digit_number, add_multiple_numbers, shift_decimal),
    procedure=(
        "Split both numbers into digits.",
        "Multiply every digit of one by every digit of the other, from the right.",
        "Add the products that belong to the same place.",
        "Shift each sum to its place, and total them.",
    ),
)
def multi_digit_multiplication(work: Work, a: int, b: int) -> int:
    top, bottom = work(extract_digits, a), work(extract_digits, b)
    by_place: dict[int, list[int]] = {}
    for (i, x), (j, y) in product(enumerate(top[::-1]), enumerate(bottom[::-1])):
        by_place.setdefault(i + j, []).append(work(mul_two_single_digit_number, x, y))
    ones, *higher = (
        work(add_multiple_numbers, Numbers(products), note="" if products[1:] else "{result}")
        for products in by_place.values()
    )
    shifts = zip(higher, SHIFTS, strict=False)
    terms = Numbers((ones, *(int(work(shift_decimal, n, by, "right")) for n, by in shifts)))
    work.remark(f"and {terms:+}={sum(terms)}")
    return sum(terms)


def _draw_division(dice: Dice) -> Operands:
    divisor = dice.between(2, 9)
    return divisor * dice.digits(2, 3), divisor


def _draw_longer_division(dice: Dice) -> Operands:
    divisor = dice.between(2, 9)
    return divisor * dice.between(10_000 // divisor + 1, 99_999 // divisor), divisor


@skill(
    instruction="Divide one number by another. The division comes out even.",
    wordings=asking_for("{0} / {1}", "{0} divided by {1}"),
    rewordings=REWORDED_QUOTIENTS,
    draw=_draw_division,
    draw_harder=_draw_longer_division,
    parts=(extract_digits, mul_two_single_digit_number, subtract_two_single_digits, compare_values),
    procedure=(
        "Split the dividend into digits, and bring them down one at a time.",
        "Find the largest multiple of the divisor that fits. Its factor is the next digit.",
        "Subtract that multiple.",
        "Check that what is left is less than the divisor.",
    ),
)
def long_division(work: Work, dividend: int, divisor: int) -> int:
    quotient = rest = 0
    for digit in work(extract_digits, dividend):
        rest = 10 * rest + digit
        if quotient or rest >= divisor:
            factor = rest // divisor
            multiple = work(mul_two_single_digit_number, divisor, factor)
            rest = work(subtract_two_single_digits, rest, multiple, note="{0}-{1}={result}")
            work(compare_values, rest, divisor)
            quotient = 10 * quotient + factor
    return quotient


@skill(
    instruction="Add two decimal numbers exactly.",
    wordings=asking_for("{0} + {1}", "the sum of {0} and {1}"),
    rewordings=REWORDED_SUMS,
    draw=lambda dice: tuple(draw_decimal(dice, whole=2, places=dice.between(1, 2)) for _ in "ab"),
    draw_harder=lambda dice: (
        draw_exactly(dice, 5, places=2),
        draw_decimal(dice, whole=3, places=dice.between(1, 2)),
    ),
    fact=unordered,
    parts=(extract_digits, add_two_single_digits, detect_carry, get_place_value),
    procedure=(
        "Give both numbers the same number of decimals, and split them into digits.",
        "Add the digits of each column, from the right.",
        "Carry 1 to the next column wherever the total is 10 or more.",
        "Put the decimal point back, so that the last digit keeps its place.",
    ),
)
def decimal_addition(work: Work, a: Decimal, b: Decimal) -> Decimal:
    places = max(len(str(number).partition(".")[2]) for number in (a, b))
    digits = _add_columns(work, f"{a:.{places}f}", f"{b:.{places}f}")
    total = Decimal(digits[::-1]).scaleb(-places)
    work(get_place_value, total, PLACE_NAMES[-places], note="{0} has {result} {1}")
    return trimmed(total)


def _draw_range(dice: Dice) -> Operands:
    return _range_from(dice, dice.between(1, dice.pick((30, 100, 300))))


def _range_from(dice: Dice, first: int) -> Operands:
    return first, first + dice.between(1, dice.pick((2, 6)))


@skill(
    instruction="Add all the integers in a range, including both ends.",
    wordings=asking_for("the sum of the integers from {0} to {1} inclusive"),
    rewordings=[
        "Add up every whole number from {0} through {1}, both ends included.",
        "How much do the consecutive integers that start with {0} and end with {1} make together?",
        "I count from {0} up to and including {1}. "
        "Can you figure out the total of the numbers that I say?",
        "Please total all integers that are at least {0} and at most {1}.",
    ],
    draw=_draw_range,
    draw_harder=lambda dice: _range_from(dice, dice.between(1000, 9990)),
    parts=(add_multiple_numbers, compare_values, subtract_two_single_digits),
    procedure=(
        "Write out the integers and add them.",
        "Check that they run upwards from the first to the last.",
        "Check their count: the last minus the first, plus 1.",
    ),
)
def sum_of_range(work: Work, first: int, last: int) -> int:
    total = work(add_multiple_numbers, Numbers(range(first, last + 1)), note="{0:+}={result}")
    work(compare_values, first, last)
    work.remark(f"so {work(subtract_two_single_digits, last, first) + 1} terms")
    return total


def _draw_rounding(dice: Dice) -> Operands:
    unit, power = dice.pick(list(ROUNDINGS.items()))
    if power > 0:
        return dice.digits(power + 1, power + 2), unit
    return draw_decimal(dice, whole=2, places=dice.between(1, 2) - power), unit


def _draw_longer_rounding(dice: Dice) -> Operands:
    unit, power = dice.pick(list(ROUNDINGS.items()))
    if power > 0:
        return dice.digits(6, 6), unit
    return draw_exactly(dice, 6, places=dice.between(1, 2) - power), unit


@skill(
    instruction="Round a number. Halves round up.",
    wordings=[
        "Round {0} to the nearest {1}, with halves rounding up.",
        "What is {0} rounded to the nearest {1}? Halves round up.",
        "With halves rounding up, round {0} to the nearest {1}.",
    ],
    rewordings=[
        "Give {0} correct to the nearest {1}. A tie goes up.",
        "I need {0} to the nearest {1}, with ties going up. Which number is that?",
        "Rounding to the nearest {1}, and upwards in a tie, turns {0} into which number?",
        "Take {0} and round it off to the closest {1}. If it lies halfway, go up.",
    ],
    draw=_draw_rounding,
    draw_harder=_draw_longer_rounding,
    parts=(extract_digits, get_place_value, compare_values),
    procedure=(
        "Split the number into digits.",
        "Find the digit just right of the place that you round to.",
        "Round up if that digit is 5 or more, and down otherwise.",
    ),
)
def rounding_numbers(work: Work, number: Number, unit: str) -> Decimal:
    power = ROUNDINGS[unit]
    work(extract_digits, number)
    up = work(compare_values, work(get_place_value, number, PLACE_NAMES[power - 1]), 5) != "<"
    work.remark("so round up" if up else "so round down")
    return trimmed(Decimal(int(Decimal(number).scaleb(-power)) + up).scaleb(power))


def _draw_percent(dice: Dice) -> int:
    return dice.pick((5 * dice.between(1, 19), dice.between(1, 99)))


@skill(
    instruction="Find a percentage of a number exactly.",
    wordings=asking_for("{0}% of {1}", "{0} percent of {1}"),
    rewordings=[
        "Take {1}. How much is {0}% of it?",
        "A price is {1} dollars, and the tax on it is {0}%. How many dollars is the tax?",
        "Can you figure out which number makes up {0} per cent of {1}?",
        "A share of {0}% is taken out of {1}. How large is that share?",
    ],
    draw=lambda dice: (
        _draw_percent(dice),
        dice.pick((10 * dice.between(1, 60), dice.between(10, 99))),
    ),
    draw_harder=lambda dice: (
        _draw_percent(dice),
        dice.pick((10 * dice.digits(3, 3), dice.digits(4, 4))),
    ),
    fact=unordered,
    parts=(mul_two_single_digit_number, divide_single_digits, shift_decimal),
    procedure=(
        "Multiply the percentage by the number.",
        "Divide the product by 10.",
        "Move the decimal point one more place to the left.",
    ),
)
def percentage_calculation(work: Work, percent: int, number: int) -> Decimal:
    tenfold = work(divide_single_digits, work(mul_two_single_digit_number, percent, number), 10)
    return work(shift_decimal, tenfold, "one place", "left", note="{1} {2}, {result}")


def _draw_multiples(dice: Dice) -> Operands:
    largest = dice.pick((7, 15))
    a, b, common = dice.between(1, largest), dice.between(2, largest), dice.between(2, 30)
    return (common * a, common * b) if gcd(a, b) == 1 else _draw_multiples(dice)


def _draw_larger_multiples(dice: Dice) -> Operands:
    a, b, common = dice.between(2, 60), dice.between(2, 60), dice.between(17, 99)
    if gcd(a, b) > 1 or common * max(a, b) < 1000:
        return _draw_larger_multiples(dice)
    return common * a, common * b


@skill(
    instruction="Find the greatest common divisor of two numbers.",
    wordings=asking_for("the greatest common divisor of {0} and {1}", "the GCD of {0} and {1}"),
    rewordings=[
        "Which is the largest number that divides both {0} and {1}?",
        "I need to know the highest common factor of {0} and {1}.",
        "The numbers {0} and {1} share some factors. Name the biggest.",
        "Please evaluate gcd({0}, {1}).",
    ],
    draw=_draw_multiples,
    draw_harder=_draw_larger_multiples,
    fact=unordered,
    parts=(modulo_operation, compare_values),
    procedure=(
        "Replace the larger number by its remainder after division by the smaller, and repeat.",
        "Stop when the remainder is 0. The last divisor is the answer.",
    ),
)
def greatest_common_divisor(work: Work, a: int, b: int) -> int:
    a, b = max(a, b), min(a, b)
    while work(compare_values, rest := work(modulo_operation, a, b), 0) != "=":
        a, b = b, rest
    return b


SKILLS = (
    multi_digit_addition,
    multi_digit_subtraction,
    multi_digit_multiplication,
    long_division,
    decimal_addition,
    sum_of_range,
    rounding_numbers,
    percentage_calculation,
    greatest_common_divisor,
)
