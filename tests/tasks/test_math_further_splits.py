"""The splits `reworded`, `harder` and `fresh`. test_math_answers.py checks their answers."""

import hashlib
import json
import re
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from skillbench.tasks.math import SIZES, SKILLS, VERSION, items
from skillbench.tasks.math.suite import MATH

FURTHER = ("reworded", "harder", "fresh")
SINGLE_DIGIT = [skill for skill in SKILLS if "single_digit" in skill]
OF_LISTS = {
    "add_multiple_numbers",
    "list_index",
    "list_length",
    "list_append",
    "linear_search",
    "reverse_list",
    "count_occurrences",
}
split_of = cache(items)


def phrasing(item):
    return re.sub(r"-?\d[\d.]*(?:(?:,| \+) \d+)*", "#", item.question.lower())


def size(item):
    """The length of the question's list, or else the digits of its longest number."""
    if item.skill in OF_LISTS:
        runs = re.findall(r"\d+(?:(?:,| \+) \d+)+", item.question)
        return max(len(re.findall(r"\d+", run)) for run in runs)
    return max(map(len, re.findall(r"\d+", item.question.replace(".", ""))))


@cache
def trained_phrasings():
    return {phrasing(item) for skill in SKILLS for item in split_of(skill, "train")}


def test_the_suite_offers_them():
    assert MATH.splits == (*SIZES, *FURTHER)
    for split in FURTHER:
        expected = [item.as_dict() for item in split_of("list_index", split)[:3]]
        assert MATH.docs("list_index", split, 3, 0) == expected


@pytest.mark.parametrize("split", FURTHER)
def test_they_are_full_and_balanced_in_every_leading_slice(split):
    for skill in SKILLS:
        if split == "harder" and skill in SINGLE_DIGIT:
            assert MATH.docs(skill, split, None, 0) == []
            continue
        chosen = split_of(skill, split)
        assert [item.id for item in chosen] == [f"{skill}/{split}/{n}" for n in range(100)]
        assert len({item.question for item in chosen}) == 100, skill
        turns, answers = {"boolean": 2, "relation": 3}.get(chosen[0].kind, 5), Counter()
        for index, item in enumerate(chosen):
            answers[item.answer] += 1
            assert answers[item.answer] <= index // turns + 1, item


@pytest.mark.parametrize("skill", SKILLS)
def test_reworded_items_are_the_test_items_in_phrasings_that_training_lacks(skill):
    reworded = split_of(skill, "reworded")
    for new, old in zip(reworded, split_of(skill, "test"), strict=True):
        assert replace(new, id=old.id, split="test", question=old.question) == old
    assert not set(map(phrasing, reworded)) & trained_phrasings()
    assert not set(SKILLS[skill].rewordings) & set(SKILLS[skill].wordings)
    assert len({" ".join(re.findall("[a-z]{2,}", item.question)) for item in reworded}) >= 4


@pytest.mark.parametrize("skill", [skill for skill in SKILLS if skill not in SINGLE_DIGIT])
def test_harder_items_are_one_step_past_every_training_item(skill):
    largest = max(map(size, split_of(skill, "train")))
    steps = {size(item) - largest for item in split_of(skill, "harder")}
    assert steps == ({1, 2, 3, 4, 5} if skill == "list_length" else {1})


@pytest.mark.parametrize("skill", SKILLS)
def test_fresh_items_share_no_fact_with_the_benchmark(skill):
    trained, tested = ({item.fact for item in split_of(skill, s)} for s in ("train", "test"))
    first, second = (items(skill, "fresh", seed=seed) for seed in (1, 2))
    for fresh in (first, second):
        facts = {item.fact for item in fresh}
        assert not facts & (trained | tested)
        assert len(facts) >= len(tested)
    assert len({item.question for item in first} & {item.question for item in second}) < 50


def digest(splits, seed, limit):
    docs = [MATH.docs(skill, split, limit, seed) for skill in SKILLS for split in splits]
    return hashlib.sha256(json.dumps(docs).encode()).hexdigest()[:16]


def test_they_change_only_with_the_version():
    assert (VERSION, digest(FURTHER, 0, None)) == (1, "3ff319290ca30ffa")


def test_another_seed_gives_the_items_that_release_0140502_gave():
    assert digest(SIZES, 7, 20) == "20053cdda47443b1"
