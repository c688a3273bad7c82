"""The scorer against its case files, and each boxed case again in every disguise."""

import json
import re
from pathlib import Path

import pytest

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.scoring import KINDS, Score, score
from skillbench.tasks.scoring.boxes import THINKING_MARKS, ends_in_thinking, outside_thinking


def load(name):
    lines = (Path(__file__).parent / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def rescore(case, response):
    return score(response, case["answer"], case["kind"], operands=case.get("operands"))


CORE = load("answers.jsonl") + load("families.jsonl") + load("responses.jsonl")
SIBLINGS = load("answers-2.jsonl") + load("siblings.jsonl")
CASES = CORE + SIBLINGS
ONE_BOX = [
    (case, match[1])
    for case in CORE + [case for case in SIBLINGS if case["kind"] != "latex"]  # which is slow
    if (match := re.fullmatch(r"\\boxed\{((?:(?!\\boxed).)+)\}", case["response"]))
]
DISGUISES = [
    r"\boxed {@}",
    r"\fbox{@}",
    r"\boxed{\boxed{@}}",
    r"\boxed{{@}}",
    r"\boxed{\text{@}}",
    r"\boxed{\textbf{@}}",
    r"\boxed{\mathbf{@}}",
    r"\boxed{\displaystyle @}",
    r"\boxed{\color{red}{@}}",
    r"\boxed{$@$}",
    r"\boxed{\(@\)}",
    r"\boxed{**@**}",
    r"\boxed{@.}",
    r"\boxed{\mathbf{@.}}",
    r"\boxed{\,@\;\quad}",
    "\\boxed{\n\u00a0@\n}",
    r"First \boxed{99}, but no. $$\boxed{@}$$ That is 1 more.",
    r"<think>\boxed{99}</think>\boxed{@}",
    r"\boxed{99}</think>\boxed{@}",
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['why']}")
def test_case(case):
    result = rescore(case, case["response"])
    assert result.correct == case["correct"], case["response"]
    if "lenient" in case:
        assert result.lenient == case["lenient"], case["response"]


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_changes_no_verdict(disguise):
    responses = ((case, disguise.replace("@", content)) for case, content in ONE_BOX)
    changed = [text for case, text in responses if rescore(case, text).correct != case["correct"]]
    assert changed == []


@pytest.mark.parametrize("text", ["yes or no", "50%", "a_b", "$5", "€", "&", "?", "{a}", "a * b"])
def test_any_text_matches_itself_alone(text):
    assert score(rf"The answer is \boxed{{{text}}}.", text, "text").correct
    assert not score(r"The answer is \boxed{5}.", text, "text").correct


def test_every_kind_has_right_wrong_and_lenient_cases():
    for verdicts in [(True, True), (False, True), (False, False)]:
        kinds = {c["kind"] for c in CASES if (c["correct"], c.get("lenient")) == verdicts}
        assert kinds == set(KINDS)


@pytest.mark.parametrize(("opening", "closing"), THINKING_MARKS)
def test_thinking_never_counts(opening, closing):
    for case in CASES:
        if (text := case["response"]) == outside_thinking(text):
            for response in (opening + text + closing, text + closing, opening + text):
                assert rescore(case, response) == Score(False, False, False, None)
    assert score(rf"{opening}\boxed{{7}}{closing}It is 8.", "8", "number").lenient
    assert ends_in_thinking(f"{opening}a{closing}b{opening}c")
    assert not ends_in_thinking(f"{opening}a{closing}b")


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (r"\boxed{ \mathbf{9} }", Score(True, True, True, r"\mathbf{9}")),
        (r"It is 9. \boxed{8}", Score(False, False, True, "8")),
        (r"It is 9. \boxed{}", Score(False, True, False, "")),
        (r"\boxed{9} \boxed{}", Score(True, True, True, "9")),
        ("It is 9.", Score(False, True, False, None)),
        ("", Score(False, False, False, None)),
    ],
)
def test_fields(response, expected):
    assert score(response, "9", "number") == expected


@pytest.mark.parametrize(
    ("answer", "kind", "operands", "message"),
    [
        ("1", "numbr", None, "did you mean 'number'"),
        ("1 +\n1", "number", None, "as number"),
        ("perhaps", "boolean", None, "as boolean"),
        ("[1, a]", "list", None, "as list"),
        ("(1, 2, 3)", "pair", None, "as pair"),
        ("2x > 4", "inequality", None, "as inequality"),
        ("x + x", "expression", None, "as expression"),
        ("<=", "relation", None, "as relation"),
        ("<", "relation", [8, 3], "do not fit"),
        ("<", "relation", [1, 2, 3], "do not fit"),
        ("<", "relation", ["a", "b"], "do not fit"),
        *[(answer, "latex", None, "as latex") for answer in (r"\frac{1}{", "1 +", "???")],
        *[(answer, kind, None, f"as {kind}") for kind in KINDS for answer in ("", "1" * 5000)],
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_in_one_line(answer, kind, operands, message):
    with pytest.raises(InputError, match=message) as error:
        score("", answer, kind, operands=operands)
    assert len(str(error.value).splitlines()) == 1
