"""Published solutions score right against their own answers, and wrong against other answers."""

import json
import os
from pathlib import Path

import pytest

from skillbench.tasks.scoring import score

DATA = os.environ.get("SKILLBENCH_DATA", "")
pytestmark = pytest.mark.skipif(not DATA, reason="SKILLBENCH_DATA names no data folder")


def load(name):
    with (Path(DATA) / name).open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    assert rows
    return rows


@pytest.mark.parametrize("split", ["test", "train"])
def test_gsm8k(split):
    solutions = [row["answer"] for row in load(f"gsm8k/{split}.jsonl")]
    answers = [int(text.rpartition("#### ")[2].replace(",", "")) for text in solutions]
    for index, (solution, answer) in enumerate(zip(solutions, answers, strict=True)):
        for other in (answer, answer + 1, answers[index - 1]):
            assert score(solution, str(other), "number").lenient == (other == answer), solution


def test_math500_solutions_are_right():
    rows = load("math500/test.jsonl")
    missed = [r["answer"] for r in rows if not score(r["solution"], r["answer"], "latex").correct]
    assert missed == []


def test_math500_solutions_are_wrong_for_the_next_answer():
    rows = load("math500/test.jsonl")
    accepted = [
        (row["answer"], other["answer"])
        for row, other in zip(rows, rows[1:] + rows[:1], strict=True)
        if row["answer"] != other["answer"]
        and score(row["solution"], other["answer"], "latex").correct
    ]
    assert accepted == [("5", "x=5")]  # two spellings of one value
