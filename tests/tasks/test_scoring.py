"""The scorer against its case files."""

import json
from pathlib import Path

import pytest

from skillbench.tasks.scoring import score


def load(name):
    lines = (Path(__file__).parent / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


CASES = load("answers.jsonl")


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['why']}")
def test_case(case):
    result = score(case["response"], case["answer"], case["kind"], operands=case.get("operands"))
    assert result.correct == case["correct"]
