"""The 16 atomic skills."""

from decimal import Decimal
from functools import partial
from itertools import product

from skillbench.tasks.dice import Dice
from skillbench.tasks.math.phrases import (
    REWORDED_DIFFERENCES,
    REWORDED_PRODUCTS,
    REWORDED_QUOTIENTS,
    REWORDED_SUMS,
    asking_for,
)
from skillbench.tasks.math.skill import Operands, skill, unordered
from skillbench.tasks.math.values import (
    Number,
    Numbers,
    Span,
    draw_decimal,
    draw_exactly,
    draw_list,
    trimmed,
)

DIGIT_PAIRS = list(product(range(10), repeat=2))
PLACES = {"hundredths": -2, "tenths": -1, "ones": 0, "tens": 1, "hundreds": 2, "thousands": 3}
SHIFTS = {"one place": 1, "two places": 2, "three places": 3}


# Digits


@skill(
    instruction="Split a number into its digits.",
    kind="list",
    wordings=[
        "List the digits of {0} from left to right.",
        "What are the digits of {0}, from left to right?",
        "Write the digits of {0} as a list, in their order.",
    ],
    rewordings=[
        "Break {0} up into its individual digits, keeping their order.",
        "Which digits make up the number {0}? Name them from first to last.",
        "Spell out {0} digit by digit, starting on the left.",
        "Take the number {0} apart into a list of single digits.",
    ],
    draw=lambda dice: (dice.digits(3, 8),),
    draw_harder=lambda dice: (dice.digits(9, 9),),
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
    rewordings=[
        "Read {0} backwards, one digit at a time. Which digits do you get?",
        "Name each digit of {0}, going from right to left.",
        "Spell out {0} digit by digit, starting on the right.",
        "Take the number {0} apart into single digits, and list them backwards.",
    ],
    draw=lambda dice: (dice.digits(3, 5),),
    draw_harder=lambda dice: (dice.digits(6, 6),),
    note="{0} -> {result}",
)
def reverse_digits(number: int | str) -> Numbers:
    return Numbers(reversed(extract_digits.solve(number)))


def _draw_place(dice: Dice) -> Operands:
    number = draw_decimal(dice, whole=2, places=2) if dice.one_in(4) else dice.digits(3, 5)
    return _with_place(dice, number)


def _draw_longer_place(dice: Dice) -> Operands:
    number = draw_exactly(dice, 6, places=2) if dice.one_in(4) else dice.digits(6, 6)
    return _with_place(dice, number)


def _with_place(dice: Dice, number: Number) -> Operands:
    whole, _, fraction = str(number).partition(".")
    return number, dice.pick([p for p, n in PLACES.items() if -len(fraction) <= n < len(whole)])


@skill(
    instruction="Find the digit in a given place of a number.",
    wordings=[
        "Which digit is in the {1} place of {0}?",
        "What is the {1} digit of {0}?",
        "In the number {0}, which digit is in the {1} place?",
    ],
    rewordings=[
        "Look at {0}. Name the digit that stands in its {1} place.",
        "The {1} place of {0} holds which digit?",
        "Pick out the digit that {0} has in the {1} position.",
        "If {0} is written in a place-value chart, which digit goes in the {1} column?",
    ],
    draw=_draw_place,
    draw_harder=_draw_longer_place,
    note="the {1} digit is {result}",
)
def get_place_value(number: Number, place: str) -> int:
    return int(Decimal(number).scaleb(-PLACES[place])) % 10


def _draw_shift(dice: Dice) -> Operands:
    return dice.pick(list(SHIFTS)), dice.pick(("left", "right"))


@skill(
    instruction="Move the decimal point of a number.",
    wordings=[
        "Move the decimal point of {0} {1} to the {2}. What number do you get?",
        "What does {0} become when its decimal point moves {1} to the {2}?",
        "Shift the decimal point in {0} {1} to the {2}. What is the new number?",
    ],
    rewordings=[
        "Take {0} and slide its decimal point {1} to the {2}. Which number results?",
        "If the point in {0} is moved to the {2} by {1}, how does the number read?",
        "Rewrite {0} with its decimal point {1} further {2}.",
        "The decimal point of {0} jumps {1} to the {2}. Name the resulting number.",
    ],
    draw=lambda dice: (draw_decimal(dice, whole=3, places=dice.between(1, 3)), *_draw_shift(dice)),
    draw_harder=lambda dice: (draw_exactly(dice, 7, places=dice.between(1, 3)), *_draw_shift(dice)),
    note="{0} -> {result}",
)
def shift_decimal(number: Number, shift: str, side: str) -> Decimal:
    return trimmed(Decimal(number).scaleb(SHIFTS[shift] if side == "right" else -SHIFTS[shift]))


# Arithmetic


@skill(
    instruction="Add two single-digit numbers.",
    wordings=asking_for("{0} + {1}", "{0} plus {1}", "the sum of {0} and {1}", "{1} added to {0}"),
    rewordings=REWORDED_SUMS,
    draw=DIGIT_PAIRS,
    fact=unordered,
    note="{0}+{1}={result}",
)
def add_two_single_digits(a: int, b: int) -> int:
    return a + b


@skill(
    instruction="Subtract one single-digit number from another. The result may be negative.",
    wordings=asking_for("{0} - {1}", "{0} minus {1}", "the result of {0} - {1}"),
    rewordings=REWORDED_DIFFERENCES,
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
    rewordings=REWORDED_PRODUCTS,
    draw=DIGIT_PAIRS,
    fact=unordered,
    note="{0}*{1}={result}",
)
def mul_two_single_digit_number(a: int, b: int) -> int:
    return a * b


@skill(
    instruction="Divide a number by a single-digit number.",
    wordings=asking_for("{0} / {1}", "{0} divided by {1}", "the result of {0} / {1}"),
    rewordings=REWORDED_QUOTIENTS,
    draw=[(a * b, b) for a, b in product(range(1, 10), repeat=2)],
    note="{0}/{1}={result}",
)
def divide_single_digits(a: int, b: int) -> Decimal:
    return Decimal(a) / b + 0  # adding 0 turns -0 into 0


@skill(
    instruction="Add several numbers.",
    wordings=asking_for("{0: + }", "the sum of {0:, }"),
    rewordings=[
        "Add up these numbers: {0:, }. What do you get?",
        "How much do the numbers {0:, } make when added together?",
        "I wrote down {0:, }. Can you figure out their total?",
        "Please total the entries of the list {0}.",
    ],
    draw=lambda dice: (draw_list(dice, 3, 5),),
    draw_harder=lambda dice: (draw_list(dice, 6, 6),),
    fact=lambda numbers: tuple(sorted(numbers)),
    note="{0: + } = {result}",
)
def add_multiple_numbers(numbers: Numbers) -> int:
    return sum(numbers)


@skill(
    instruction="Find the remainder of a division.",
    wordings=asking_for("{0} mod {1}", "the remainder when {0} is divided by {1}"),
    rewordings=[
        "Divide {0} by {1}. How much is left over?",
        "Please reduce {0} modulo {1}.",
        "Dividing {0} by {1} leaves which remainder?",
        "If {0} coins are packed in rolls of {1}, how many coins are left over?",
    ],
    draw=lambda dice: (dice.between(10, dice.pick((60, 250))), dice.between(2, 12)),
    draw_harder=lambda dice: (dice.digits(4, 4), dice.between(2, 12)),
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
    return _with_neighbour(dice, dice.digits(2, 4))


def _with_neighbour(dice: Dice, size: int) -> Operands:
    a = size * dice.pick((1, 1, 1, -1))
    return a, a + dice.pick((0, dice.between(-9, 9), dice.between(-90, 90)))


@skill(
    instruction="Compare two numbers.",
    kind="relation",
    wordings=[
        "Is {0} less than, equal to or greater than {1}?",
        "Is {0} greater than, less than or equal to {1}?",
        "Compare {0} with {1}. Is the first number less than, greater than or equal to the second?",
    ],
    rewordings=[
        "How does {0} compare to {1}: greater than, equal to or less than?",
        "Fill in the blank with less than, greater than or equal to: {0} is ___ {1}.",
        "The first number is {0} and the second is {1}. "
        "Is the first equal to, less than or greater than the second?",
        "Decide whether {0} is greater than, equal to or less than {1}.",
    ],
    draw=_draw_comparison,
    draw_harder=lambda dice: _with_neighbour(dice, dice.between(100_090, 999_909)),
    fact=lambda a, b: unordered(trimmed(a), trimmed(b)),
    note="{0} {result} {1}",
)
def compare_values(a: Number, b: Number) -> str:
    return "<" if a < b else ">" if a > b else "="


def _draw_carry(dice: Dice, tens: Span = (1, 9)) -> Operands:
    total = dice.pick((dice.between(2, 18), dice.between(8, 11)))  # half lie at the boundary
    ones = dice.between(max(0, total - 9), min(9, total))
    return 10 * dice.between(*tens) + ones, 10 * dice.between(*tens) + total - ones


@skill(
    instruction="Decide whether an addition carries from the ones column.",
    kind="boolean",
    wordings=[
        "When adding {0} and {1}, is there a carry from the ones column?",
        "Does the ones column of {0} + {1} produce a carry?",
        "In the sum {0} + {1}, do the ones digits produce a carry?",
    ],
    rewordings=[
        "If I add {0} and {1} on paper, do I have to carry out of the ones place?",
        "You are working out {0} plus {1} in columns. Will the ones make you carry?",
        "Must anything be carried from the ones to the tens in the addition of {0} and {1}?",
        "Think of adding {0} to {1}. Is a ten carried over from the ones?",
    ],
    draw=_draw_carry,
    draw_harder=partial(_draw_carry, tens=(10, 99)),
    fact=unordered,
)
def detect_carry(a: int, b: int, carried: int = 0) -> bool:
    return a % 10 + b % 10 + carried > 9


def _draw_borrow(dice: Dice, tens: Span = (2, 19), tens_below: Span = (1, 9)) -> Operands:
    top, top_tens = dice.between(0, 9), dice.between(*tens)
    bottom = dice.pick((dice.between(0, 9), (top + dice.between(-1, 1)) % 10))
    least, most = tens_below
    return 10 * top_tens + top, 10 * dice.between(least, min(most, top_tens - 1)) + bottom


@skill(
    instruction="Decide whether a subtraction needs a borrow in the ones column.",
    kind="boolean",
    wordings=[
        "When subtracting {1} from {0}, does the ones column need a borrow?",
        "Does the ones column of {0} - {1} need a borrow?",
        "In the subtraction {0} - {1}, is a borrow needed for the ones digits?",
    ],
    rewordings=[
        "If I work out {0} minus {1} on paper, do I have to borrow in the ones place?",
        "You are taking {1} away from {0} in columns. Will the ones make you borrow?",
        "Must the ones borrow from the tens when {0} is reduced by {1}?",
        "Think of {0} take away {1}. Is a ten borrowed for the ones?",
    ],
    draw=_draw_borrow,
    draw_harder=partial(_draw_borrow, tens=(100, 999), tens_below=(10, 99)),
)
def detect_borrow(a: int, b: int, borrowed: int = 0) -> bool:
    return a % 10 - borrowed < b % 10


# Lists


def _draw_index(dice: Dice, lengths: Span = (3, 7)) -> Operands:
    numbers = draw_list(dice, *lengths)
    return numbers, dice.between(0, len(numbers) - 1)


@skill(
    instruction="Find the element at an index of a list. Indices start at 0.",
    wordings=[
        "What is the element at index {1} of {0}, counting from 0?",
        "In the list {0}, which number is at index {1}, counting from 0?",
        "Counting from 0, find the element at index {1} of {0}.",
    ],
    rewordings=[
        "Positions are numbered from 0. Which value sits at position {1} in {0}?",
        "Here is a list: {0}. With indices starting from 0, what does index {1} hold?",
        "Look up entry number {1} of {0}, where entries are numbered from 0.",
        "If the list {0} is indexed from 0, which item has the index {1}?",
    ],
    draw=_draw_index,
    draw_harder=partial(_draw_index, lengths=(8, 8)),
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
    rewordings=[
        "Here is a list: {0}. How long is it?",
        "Count the entries of {0}, including any repeats.",
        "The list {0} holds how many items in all?",
        "I need to know the number of items in {0}, duplicates included.",
    ],
    draw=lambda dice: (draw_list(dice, 3, 10),),
    draw_harder=lambda dice: (draw_list(dice, 11, 15),),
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
    rewordings=[
        "Here is a list: {0}. Add {1} as its last item, and show the whole list.",
        "Extend {0} with one more entry, {1}, after the last.",
        "If {1} is attached after the last item of {0}, how does the list read?",
        "Take {0} and tack {1} onto the end. Which list results?",
    ],
    draw=lambda dice: (draw_list(dice, 2, 7), dice.between(1, 50)),
    draw_harder=lambda dice: (draw_list(dice, 8, 8), dice.between(1, 50)),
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
