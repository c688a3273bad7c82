"""SkillSet-Math's skills and splits: their sizes, separation, balance and determinism."""

import os
import re
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations

import pytest

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.math import ATOMIC, COMPOSITE, SIZES, SKILLS, items
from skillbench.tasks.scoring import score

ATOMIC_SKILLS = [
    "extract_digits",
    "reverse_digits",
    "add_two_single_digits",
    "subtract_two_single_digits",
    "mul_two_single_digit_number",
    "divide_single_digits",
    "add_multiple_numbers",
    "compare_values",
    "detect_carry",
    "detect_borrow",
    "modulo_operation",
    "get_place_value",
    "shift_decimal",
    "list_index",
    "list_length",
    "list_append",
]
SINGLE_DIGIT = ADD, SUBTRACT, MULTIPLY, DIVIDE = ATOMIC_SKILLS[2:6]
PARTS = {
    "multi_digit_addition": ("extract_digits", ADD, "detect_carry", "reverse_digits"),
    "multi_digit_subtraction": ("extract_digits", SUBTRACT, "detect_borrow", "reverse_digits"),
    "multi_digit_multiplication": (
        "extract_digits",
        MULTIPLY,
        "add_multiple_numbers",
        "shift_decimal",
    ),
    "long_division": ("extract_digits", MULTIPLY, SUBTRACT, "compare_values"),
    "decimal_addition": ("extract_digits", ADD, "detect_carry", "get_place_value"),
    "sum_of_range": ("add_multiple_numbers", "compare_values", SUBTRACT),
    "rounding_numbers": ("extract_digits", "get_place_value", "compare_values"),
    "percentage_calculation": (MULTIPLY, DIVIDE, "shift_decimal"),
    "greatest_common_divisor": ("modulo_operation", "compare_values"),
    "solve_linear_equation": (SUBTRACT, DIVIDE, "compare_values"),
    "solve_system_two_equations": (MULTIPLY, SUBTRACT, DIVIDE),
    "check_equation_validity": (MULTIPLY, "add_multiple_numbers", "compare_values"),
    "inequality_solving": (SUBTRACT, DIVIDE, "compare_values"),
    "algebraic_simplification": ("add_multiple_numbers", MULTIPLY, "compare_values"),
    "range_validation": ("compare_values",),
    "linear_search": ("list_index", "compare_values", "list_length"),
    "reverse_list": ("list_index", "list_length", "list_append"),
    "count_occurrences": ("list_index", "compare_values", "list_length"),
}


@cache
def splits(skill):
    return {split: items(skill, split) for split in SIZES}


def all_items(skill):
    return [item for split in splits(skill).values() for item in split]


def numbers(question):
    return tuple(Fraction(number) for number in re.findall(r"-?\d+(?:\.\d+)?", question))


def unordered(question):
    return tuple(sorted(numbers(question)))


def unordered_factors(question):
    a, b, *rest = numbers(question)
    return min(a, b), max(a, b), *rest


def unordered_equations(question):
    first, second = re.findall(r"-?\d*x [-+] \d*y = -?\d+", question)
    return frozenset({first, second})


def unordered_terms(question):
    text = re.sub(r"([-+]) ", r"\1", question)
    factor = re.findall(r"-?\d+\(", text)
    terms = re.findall(r"-?\d*x\b|-?\d+\b(?!\()", text)
    return *factor, *sorted(terms)


def minuend_first(question):
    return numbers(question)[::-1] if re.search(r"\d from \d", question) else numbers(question)


def borrow_gap(question):
    minuend, subtrahend = minuend_first(question)
    return minuend % 10 - subtrahend % 10 + 1


def carry_gap(question):
    return 10 - sum(number % 10 for number in numbers(question))


def equation_gap(question):
    a, b, c, claimed = numbers(question)
    return abs(a * b + c - claimed)


def range_gap(question):
    number, low, high = numbers(question)
    return max(low - number, number - high)


# Where operands can change places, how to read the fact from the question.
FACTS = {
    ADD: unordered,
    MULTIPLY: unordered,
    "add_multiple_numbers": unordered,
    "compare_values": unordered,
    "detect_carry": unordered,
    "detect_borrow": minuend_first,
    "multi_digit_addition": unordered,
    "multi_digit_multiplication": unordered,
    "decimal_addition": unordered,
    "percentage_calculation": unordered,
    "greatest_common_divisor": unordered,
    "solve_system_two_equations": unordered_equations,
    "check_equation_validity": unordered_factors,
    "algebraic_simplification": unordered_terms,
}
# For each yes/no skill, how far one number of a "no" must move to make it a "yes".
GAPS = {
    "detect_carry": carry_gap,
    "detect_borrow": borrow_gap,
    "check_equation_validity": equation_gap,
    "range_validation": range_gap,
}


def shared_between_splits(skill, key):
    keys = [{key(item) for item in split} for split in splits(skill).values()]
    return {shared for first, second in combinations(keys, 2) for shared in first & second}


def test_the_skills_and_their_order():
    assert list(ATOMIC) == ATOMIC_SKILLS
    assert list(COMPOSITE) == list(PARTS)
    assert list(SKILLS) == [*ATOMIC_SKILLS, *PARTS]
    assert SIZES == {"train": 800, "validation": 100, "test": 100}


@pytest.mark.parametrize("skill", SKILLS)
def test_splits_are_full_and_labelled(skill):
    for name, split in splits(skill).items():
        labels = Counter((item.skill, item.split, item.parts) for item in split)
        assert labels == {(skill, name, PARTS.get(skill, ())): SIZES[name]}


def test_ids_are_unique():
    assert len({item.id for skill in SKILLS for item in all_items(skill)}) == 34_000


@pytest.mark.parametrize("skill", SKILLS)
def test_no_question_is_asked_twice(skill):
    assert len({item.question for item in all_items(skill)}) == 1000


@pytest.mark.parametrize("skill", SKILLS)
def test_no_fact_is_in_two_splits(skill):
    assert not shared_between_splits(skill, lambda item: item.fact)


@pytest.mark.parametrize("skill", FACTS)
def test_no_fact_is_in_two_splits_with_its_operands_swapped(skill):
    assert not shared_between_splits(skill, lambda item: FACTS[skill](item.question))


@pytest.mark.parametrize("skill", SKILLS)
def test_there_are_at_least_fifty_facts(skill):
    assert len({item.fact for item in all_items(skill)}) >= 50


@pytest.mark.parametrize("skill", SINGLE_DIGIT)
def test_single_digit_facts_are_split_60_20_20(skill):
    fact = FACTS.get(skill, numbers)
    assert not shared_between_splits(skill, lambda item: fact(item.question))
    counts = [len({fact(item.question) for item in split}) for split in splits(skill).values()]
    assert counts == pytest.approx([share * sum(counts) for share in (0.6, 0.2, 0.2)], abs=1)


@pytest.mark.parametrize("skill", SINGLE_DIGIT)
def test_single_digit_facts_are_stratified_by_answer(skill):
    facts = {item.fact: (item.answer, item.split) for item in all_items(skill)}
    totals = Counter(answer for answer, _ in facts.values())
    counts = Counter(facts.values())
    for answer, total in totals.items():
        for split, share in zip(SIZES, (0.6, 0.2, 0.2), strict=True):
            assert abs(counts[answer, split] - share * total) < 2, (answer, split)


@pytest.mark.parametrize("skill", SINGLE_DIGIT)
def test_single_digit_skills_use_single_digits(skill):
    for item in all_items(skill):
        a, b = numbers(item.question)
        assert {a / b if skill == DIVIDE else a, b} <= set(range(10)), item


@pytest.mark.parametrize("skill", GAPS)
@pytest.mark.parametrize("limit", [2, 10, 30, 50, None])
def test_yes_and_no_are_balanced_in_every_leading_slice(skill, limit):
    for split in splits(skill).values():
        answers = Counter(item.answer for item in split[:limit])
        half = answers.total() / 2
        assert answers == {"yes": half, "no": half}


@pytest.mark.parametrize("skill", GAPS)
def test_near_misses_are_common_among_the_noes(skill):
    for split in splits(skill).values():
        gaps = [GAPS[skill](item.question) for item in split if item.answer == "no"]
        assert min(gaps) > 0
        assert sum(gap <= 2 for gap in gaps) >= len(gaps) / 4


@pytest.mark.parametrize("skill", [s for s in SKILLS if s not in {*GAPS, "compare_values"}])
def test_no_answer_is_over_a_quarter_of_a_split(skill):
    for split in splits(skill).values():
        ((answer, count),) = Counter(item.answer for item in split).most_common(1)
        assert count <= len(split) / 4, answer


@pytest.mark.parametrize("limit", [10, 30, None])
def test_the_three_relations_are_balanced(limit):
    for split in splits("compare_values").values():
        answers = Counter(item.answer for item in split[:limit])
        assert all(abs(answers[relation] - answers.total() / 3) < 1 for relation in "<=>")


@pytest.mark.parametrize("skill", SKILLS)
def test_limit_gives_a_prefix(skill):
    for name, split in splits(skill).items():
        assert items(skill, name, limit=7) == split[:7]


def test_a_limit_beyond_the_split_gives_all_of_it():
    assert items(ADD, "test", limit=5000) == splits(ADD)["test"]


@pytest.mark.parametrize("skill", SKILLS)
def test_another_seed_gives_other_items(skill):
    default = {item.question for item in splits(skill)["test"]}
    other = {item.question for item in items(skill, "test", seed=1)}
    assert len(default & other) < 50


def test_items_do_not_depend_on_the_hash_seed():
    script = (
        "from skillbench.tasks.math import SIZES, SKILLS, items\n"
        "for skill in SKILLS:\n"
        "    for split in SIZES:\n"
        "        print(*items(skill, split), sep='\\n')"
    )
    other_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": other_seed}, text=True
    )
    here = [item for skill in SKILLS for item in all_items(skill)]
    for line, item in zip(printed.splitlines(), here, strict=True):
        assert line == str(item)


@pytest.mark.parametrize(
    ("skill", "split", "unknown"), [("calculus", "test", "calculus"), (ADD, "dev", "dev")]
)
def test_an_unknown_name_is_refused(skill, split, unknown):
    with pytest.raises(InputError, match=unknown):
        items(skill, split)


@pytest.mark.parametrize("skill", SKILLS)
def test_every_boxed_reference_scores_right(skill):
    for item in splits(skill)["test"]:
        response = rf"\boxed{{{item.answer}}}"
        assert score(response, item.answer, item.kind, operands=item.operands).correct, item
