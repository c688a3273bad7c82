"""The 16 atomic skills."""

from decimal import Decimal
from itertools import product

from skillbench.tasks.dice import Dice
from skillbench.tasks.math.skill import Operands, skill, unordered
from skillbench.tasks.math.values import Number, Numbers, draw_decimal, draw_list, trimmed

DIGIT_PAIRS = list(product(range(10), repeat=2))
PLACES = {"hundredths": -2, "tenths": -1, "ones": 0, "tens": 1, "hundreds": 2, "thousands": 3}
SHIFTS = {"one place": 1, "two places": 2, "three places": 3}
FRAMES = (
    "What is {}?",
    "Calculate {}.",
    "Compute {}.",
    "Find {}.",
    "Work out {}.",
    "Give {}.",
    "Determine {}.",
    "Tell me {}.",
)


def asking_for(*phrases: str) -> list[str]:
    """The template grammar: every frame around every phrase."""
    return [frame.format(phrase) for phrase in phrases for frame in FRAMES]


# Digits


@skill(
    instruction="Split a number into its digits.",
    kind="list",
    wordings=[
        "List the digits of {0} from left to right.",
        "What are the digits of {0}, from left to right?",
        "Write the digits of {0} as a list, in their order.",
    ],
    draw=lambda dice: (dice.digits(3, 8),),
    note="{result}",
)
def extract_digits(number: Number | str) -> Numbers:
    return Numbers(int(digit) for digit in str(number) if digit != ".")


@skill(
    instruction="List the digits of a number in reverse order.",
    kind="list",
    wordings=[
        "List the digits of {0} in reverse order.",
        "What are the digits of {0}, from the last to the first?",
        "Write the digits of {0} as a list, in reverse order.",
    ],
    draw=lambda dice: (dice.digits(3, 5),),
    note="{0} -> {result}",
)
def reverse_digits(number: int | str) -> Numbers:
    return Numbers(reversed(extract_digits.solve(number)))


def _draw_place(dice: Dice) -> Operands:
    number = draw_decimal(dice, whole=2, places=2) if dice.one_in(4) else dice.digits(3, 5)
    whole, _, fraction = str(number).partition(".")
    return number, dice.pick([p for p, n in PLACES.items() if -len(fraction) <= n < len(whole)])


@skill(
    instruction="Find the digit in a given place of a number.",
    wordings=[
        "Which digit is in the {1} place of {0}?",
        "What is the {1} digit of {0}?",
        "In the number {0}, which digit is in the {1} place?",
    ],
    draw=_draw_place,
    note="the {1} digit is {result}",
)
def get_place_value(number: Number, place: str) -> int:
    return int(Decimal(number).scaleb(-PLACES[place])) % 10


@skill(
    instruction="Move the decimal point of a number.",
    wordings=[
        "Move the decimal point of {0} {1} to the {2}. What number do you get?",
        "What does {0} become when its decimal point moves {1} to the {2}?",
        "Shift the decimal point in {0} {1} to the {2}. What is the new number?",
    ],
    draw=lambda dice: (
        draw_decimal(dice, whole=3, places=dice.between(1, 3)),
        dice.pick(list(SHIFTS)),
        dice.pick(("left", "right")),
    ),
    note="{0} -> {result}",
)
def shift_decimal(number: Number, shift: str, side: str) -> Decimal:
    return trimmed(Decimal(number).scaleb(SHIFTS[shift] if side == "right" else -SHIFTS[shift]))


# Arithmetic


@skill(
    instruction="Add two single-digit numbers.",
    wordings=asking_for("{0} + {1}", "{0} plus {1}", "the sum of {0} and {1}", "{1} added to {0}"),
    draw=DIGIT_PAIRS,
    fact=unordered,
    note="{0}+{1}={result}",
)
def add_two_single_digits(a: int, b: int) -> int:
    return a + b


@skill(
    instruction="Subtract one single-digit number from another. The result may be negative.",
    wordings=asking_for("{0} - {1}", "{0} minus {1}", "the result of {0} - {1}"),
    draw=DIGIT_PAIRS,
    note="{0} - {1} = {result}",
)
def subtract_two_single_digits(a: int, b: int) -> int:
    return a - b


@skill(
    instruction="Multiply two single-digit numbers.",
    wordings=asking_for(
        "{0} * {1}", "{0} times {1}", "the product of {0} and {1}", "{0} multiplied by {1}"
    ),
    draw=DIGIT_PAIRS,
    fact=unordered,
    note="{0}*{1}={result}",
)
def mul_two_single_digit_number(a: int, b: int) -> int:
    return a * b


@skill(
    instruction="Divide a number by a single-digit number.",
    wordings=asking_for("{0} / {1}", "{0} divided by {1}", "the result of {0} / {1}"),
    draw=[(a * b, b) for a, b in product(range(1, 10), repeat=2)],
    note="{0}/{1}={result}",
)
def divide_single_digits(a: int, b: int) -> Decimal:
    return Decimal(a) / b + 0  # adding 0 turns -0 into 0


@skill(
    instruction="Add several numbers.",
    wordings=asking_for("{0: + }", "the sum of {0:, }"),
    draw=lambda dice: (draw_list(dice, 3, 5),),
    fact=lambda numbers: tuple(sorted(numbers)),
    note="{0: + } = {result}",
)
def add_multiple_numbers(numbers: Numbers) -> int:
    return sum(numbers)


@skill(
    instruction="Find the remainder of a division.",
    wordings=asking_for("{0} mod {1}", "the remainder when {0} is divided by {1}"),
    draw=lambda dice: (dice.between(10, dice.pick((60, 250))), dice.between(2, 12)),
    note="{0} mod {1} = {result}",
)
def modulo_operation(a: int, b: int) -> int:
    return a % b


# Decisions


def _draw_comparison(dice: Dice) -> Operands:
    if dice.one_in(3):
        x = draw_decimal(dice, whole=2, places=1)
        y = x + Decimal(dice.pick((0, dice.between(-9, 9), dice.between(-60, 60)))).scaleb(-2)
        return tuple(dice.shuffled((x, y)))
    a = dice.digits(2, 4) * dice.pick((1, 1, 1, -1))
    return a, a + dice.pick((0, dice.between(-9, 9), dice.between(-90, 90)))


@skill(
    instruction="Compare two numbers.",
    kind="relation",
    wordings=[
        "Is {0} less than, equal to or greater than {1}?",
        "Is {0} greater than, less than or equal to {1}?",
        "Compare {0} with {1}. Is the first number less than, greater than or equal to the second?",
    ],
    draw=_draw_comparison,
    fact=lambda a, b: unordered(trimmed(a), trimmed(b)),
    note="{0} {result} {1}",
)
def compare_values(a: Number, b: Number) -> str:
    return "<" if a < b else ">" if a > b else "="


def _draw_carry(dice: Dice) -> Operands:
    total = dice.pick((dice.between(2, 18), dice.between(8, 11)))  # half lie at the boundary
    ones = dice.between(max(0, total - 9), min(9, total))
    return 10 * dice.between(1, 9) + ones, 10 * dice.between(1, 9) + total - ones


@skill(
    instruction="Decide whether an addition carries from the ones column.",
    kind="boolean",
    wordings=[
        "When adding {0} and {1}, is there a carry from the ones column?",
        "Does the ones column of {0} + {1} produce a carry?",
        "In the sum {0} + {1}, do the ones digits produce a carry?",
    ],
    draw=_draw_carry,
    fact=unordered,
)
def detect_carry(a: int, b: int, carried: int = 0) -> bool:
    return a % 10 + b % 10 + carried > 9


def _draw_borrow(dice: Dice) -> Operands:
    top, tens = dice.between(0, 9), dice.between(2, 19)
    bottom = dice.pick((dice.between(0, 9), (top + dice.between(-1, 1)) % 10))
    return 10 * tens + top, 10 * dice.between(1, min(9, tens - 1)) + bottom


@skill(
    instruction="Decide whether a subtraction needs a borrow in the ones column.",
    kind="boolean",
    wordings=[
        "When subtracting {1} from {0}, does the ones column need a borrow?",
        "Does the ones column of {0} - {1} need a borrow?",
        "In the subtraction {0} - {1}, is a borrow needed for the ones digits?",
    ],
    draw=_draw_borrow,
)
def detect_borrow(a: int, b: int, borrowed: int = 0) -> bool:
    return a % 10 - borrowed < b % 10


# Lists


def _draw_index(dice: Dice) -> Operands:
    numbers = draw_list(dice, 3, 7)
    return numbers, dice.between(0, len(numbers) - 1)


@skill(
    instruction="Find the element at an index of a list. Indices start at 0.",
    wordings=[
        "What is the element at index {1} of {0}, counting from 0?",
        "In the list {0}, which number is at index {1}, counting from 0?",
        "Counting from 0, find the element at index {1} of {0}.",
    ],
    draw=_draw_index,
    note="{result} at {1}",
)
def list_index(numbers: Numbers, index: int) -> int:
    return numbers[index]


@skill(
    instruction="Find the length of a list.",
    wordings=[
        "What is the length of the list {0}?",
        "How many elements, repeats included, are in {0}?",
        "Find the length of {0}.",
    ],
    draw=lambda dice: (draw_list(dice, 3, 10),),
    note="{result} elements",
)
def list_length(numbers: Numbers) -> int:
    return len(numbers)


@skill(
    instruction="Append an element to the end of a list.",
    kind="list",
    wordings=[
        "Append {1} to the list {0}. What is the new list?",
        "What does the list {0} become when {1} is appended?",
        "Put {1} at the end of the list {0}. What is the new list?",
    ],
    draw=lambda dice: (draw_list(dice, 2, 7), dice.between(1, 50)),
    note="{1}",
)
def list_append(numbers: Numbers, element: int) -> Numbers:
    return Numbers((*numbers, element))


SKILLS = (
    extract_digits,
    reverse_digits,
    add_two_single_digits,
    subtract_two_single_digits,
    mul_two_single_digit_number,
    divide_single_digits,
    add_multiple_numbers,
    compare_values,
    detect_carry,
    detect_borrow,
    modulo_operation,
    get_place_value,
    shift_decimal,
    list_index,
    list_length,
    list_append,
)
