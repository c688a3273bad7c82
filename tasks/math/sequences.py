"""The composite skills of ranges and lists."""

from functools import partial

from skillbench.tasks.dice import Dice
from skillbench.tasks.math.atomic import compare_values, list_append, list_index, list_length
from skillbench.tasks.math.skill import Operands, Work, skill
from skillbench.tasks.math.values import Numbers, Span, draw_list


def _draw_bounds(dice: Dice, lows: Span = (20, 200)) -> Operands:
    low = dice.between(*lows)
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
    rewordings=[
        "Would {0} fall within the interval from {1} to {2}, both ends included?",
        "I picked {0}. The allowed values run from {1} up to and including {2}. "
        "Is my number allowed?",
        "Is it true that {1} <= {0} <= {2}?",
        "A reading of {0} must be no lower than {1} and no higher than {2}. Does it pass?",
    ],
    draw=_draw_bounds,
    draw_harder=partial(_draw_bounds, lows=(1020, 9900)),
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


def _draw_search(dice: Dice, lengths: Span = (3, 6)) -> Operands:
    numbers = draw_list(dice, *lengths)
    return numbers, dice.between(1, 20) if dice.one_in(5) else dice.pick(numbers)


@skill(
    instruction="Find the first index of a number in a list. Indices start at 0.",
    wordings=[
        "Counting from 0, and giving -1 if it is absent, what is the first index of {1} in {0}?",
        "Counting from 0, find the first index of {1} in {0}, or -1 if it is absent.",
    ],
    rewordings=[
        "Positions are numbered from 0. Where does {1} first appear in {0}? "
        "Say -1 if it never does.",
        "Scan {0} from the left for {1}. "
        "At which position, numbered from 0, do you first meet it? Answer -1 if you do not.",
        "Here is a list, indexed from 0: {0}. "
        "Give the earliest position that holds {1}, or -1 if none does.",
        "With indices starting from 0, locate the first {1} in {0}. Report -1 if there is none.",
    ],
    draw=_draw_search,
    draw_harder=partial(_draw_search, lengths=(7, 7)),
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
    rewordings=[
        "Write {0} backwards.",
        "Here is a list: {0}. How does it read from right to left?",
        "Flip {0} around, so that its last item comes first and its first comes last.",
        "Can you put the entries of {0} in the opposite order?",
    ],
    draw=lambda dice: (draw_list(dice, 3, 7),),
    draw_harder=lambda dice: (draw_list(dice, 8, 8),),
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


def _draw_repeats(dice: Dice, lengths: Span = (4, 7)) -> Operands:
    target, *others = dice.shuffled(range(1, 10))
    count = dice.between(0, 5)
    shortest, longest = lengths
    length = dice.between(max(shortest, count + 1), longest)
    rest = [dice.pick(others) for _ in range(length - count)]
    return Numbers(dice.shuffled([target] * count + rest)), target


@skill(
    instruction="Count how often a number occurs in a list.",
    wordings=["How many times does {1} occur in {0}?", "Count the occurrences of {1} in {0}."],
    rewordings=[
        "Here is a list: {0}. How often does {1} appear in it?",
        "How many of the entries in {0} are equal to {1}?",
        "Go through {0} and tally every {1}. How many are there?",
        "I need to know the number of times that {1} shows up in {0}.",
    ],
    draw=_draw_repeats,
    draw_harder=partial(_draw_repeats, lengths=(8, 8)),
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
