"""The composite skills of ranges and lists."""

from skillbench.tasks.dice import Dice
from skillbench.tasks.math.atomic import compare_values, list_append, list_index, list_length
from skillbench.tasks.math.skill import Operands, Work, skill
from skillbench.tasks.math.values import Numbers, draw_list


def _draw_bounds(dice: Dice) -> Operands:
    low = dice.between(20, 200)
    high = low + dice.between(5, 80)
    beyond = dice.pick((0, 1, 2, dice.between(3, 19)))
    return dice.pick((dice.between(low, high), low - beyond, high + beyond)), low, high


@skill(
    instruction="Decide whether a number lies in a range, including both ends.",
    kind="boolean",
    wordings=[
        "Is {0} between {1} and {2} inclusive?",
        "Does {0} lie in the range from {1} to {2} inclusive?",
        "Is {0} at least {1} and at most {2}?",
    ],
    draw=_draw_bounds,
    parts=(compare_values,),
    procedure=(
        "Compare the number with the lower end.",
        "Compare it with the upper end.",
        "It is in the range unless it is below the lower end or above the upper end.",
    ),
)
def range_validation(work: Work, number: int, low: int, high: int) -> bool:
    to_low, to_high = work(compare_values, number, low), work(compare_values, number, high)
    return to_low != "<" and to_high != ">"


def _matches(work: Work, numbers: Numbers, index: int, target: int) -> bool:
    return work(compare_values, work(list_index, numbers, index), target) == "="


def _draw_search(dice: Dice) -> Operands:
    numbers = draw_list(dice, 3, 6)
    return numbers, dice.between(1, 20) if dice.one_in(5) else dice.pick(numbers)


@skill(
    instruction="Find the first index of a number in a list. Indices start at 0.",
    wordings=[
        "Counting from 0, and giving -1 if it is absent, what is the first index of {1} in {0}?",
        "Counting from 0, find the first index of {1} in {0}, or -1 if it is absent.",
    ],
    draw=_draw_search,
    parts=(list_index, compare_values, list_length),
    procedure=(
        "Read the elements one by one, from index 0.",
        "Compare each with the number, and stop at the first that is equal.",
        "If you reach the length of the list without a match, the answer is -1.",
    ),
)
def linear_search(work: Work, numbers: Numbers, target: int) -> int:
    indices = range(work(list_length, numbers))
    return next((i for i in indices if _matches(work, numbers, i, target)), -1)


@skill(
    instruction="Reverse a list.",
    kind="list",
    wordings=["Reverse the list {0}.", "What is the list {0} in reverse order?"],
    draw=lambda dice: (draw_list(dice, 3, 7),),
    parts=(list_index, list_length, list_append),
    procedure=(
        "Read the elements from the last index down to 0.",
        "Check that you read as many as the list holds.",
        "Append them to a new list in that order.",
    ),
)
def reverse_list(work: Work, numbers: Numbers) -> Numbers:
    result = Numbers()
    for index in reversed(range(work(list_length, numbers))):
        result = work(list_append, result, work(list_index, numbers, index))
    return result


def _draw_repeats(dice: Dice) -> Operands:
    target, *others = dice.shuffled(range(1, 10))
    count = dice.between(0, 5)
    rest = [dice.pick(others) for _ in range(dice.between(max(4, count + 1), 7) - count)]
    return Numbers(dice.shuffled([target] * count + rest)), target


@skill(
    instruction="Count how often a number occurs in a list.",
    wordings=["How many times does {1} occur in {0}?", "Count the occurrences of {1} in {0}."],
    draw=_draw_repeats,
    parts=(list_index, compare_values, list_length),
    procedure=(
        "Read the elements one by one.",
        "Compare each with the number, and keep those that are equal.",
        "The answer is the length of the list that you kept.",
    ),
)
def count_occurrences(work: Work, numbers: Numbers, target: int) -> int:
    kept = Numbers(n for i, n in enumerate(numbers) if _matches(work, numbers, i, target))
    return work(list_length, kept, note="{result} kept")


SKILLS = (range_validation, linear_search, reverse_list, count_occurrences)
