"""No response raises or hangs, and only `latex` costs a child process."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillbench.tasks.scoring import score, symbolic

REFERENCES = {
    "number": "77",
    "boolean": "no",
    "list": "[7, 7]",
    "pair": "(7, 7)",
    "inequality": "x > 77",
    "expression": "7x + 7",
    "relation": "=",
    "latex": "77",
    "text": "seven",
}
FLOODS = ["{", "}", "9", " ", "\\", "9^{", "(", "1,", "1+", "x<", "\\boxed{", "\\boxed{}", "answer"]
TOKENS = [
    *"0 1 25 . , - + / * ^ = < > ( ) [ ] { } $ % x y a ∞ ½ ٣ ² is or yes answer: ####".split(),  # noqa: SIM905
    *[" ", "\n", "\\", r"\frac", r"\text{", r"\boxed{", "</think>", "\x00", "\ud800"],
]
quick = settings(derandomize=True, deadline=None, database=None, max_examples=100)
integers = st.integers(-(10**7), 10**7)


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_is_wrong(flood):
    text = flood * (50_000 // len(flood))
    just_readable = (text[:990] + "\n") * 3
    for kind, answer in REFERENCES.items():
        for response in (text, just_readable, rf"\boxed{{{text}}}", rf"\boxed{{{text[:990]}}}"):
            assert not score(response, answer, kind).lenient


def test_a_box_after_a_flood_is_found():
    assert score(r"\boxed{" * 200_000 + r"\boxed{7}", "7", "number").correct


@quick
@given(st.lists(st.sampled_from(TOKENS), max_size=12).map("".join))
def test_any_text_is_scored(text):
    for kind, answer in REFERENCES.items():
        for response in (text, rf"\boxed{{{text}}}"):
            result = score(response, answer, kind)
            assert result.correct == (result.lenient and result.boxed)


@quick
@given(integers, st.integers(-1, 1), st.sampled_from(["{}", "{:,}", "{:+}", "{}.00", "x = {}"]))
def test_a_number_is_right_only_for_its_value(value, error, form):
    written = form.format(value + error)
    assert score(rf"\boxed{{{written}}}", str(value), "number").correct == (error == 0)
    assert score(f"The answer is {written}.", str(value), "number").lenient == (error == 0)


@quick
@given(integers, st.integers(1, 999), st.sampled_from(["+", "-", r"\times", "*"]))
def test_arithmetic_left_undone_is_never_right(a, b, sign):
    for answer in (a, b, -b, a + b, a - b, a * b):
        for response in (rf"\boxed{{{a} {sign} {b}}}", f"It is {a} {sign} {b}."):
            assert not score(response, str(answer), "number").lenient


@quick
@given(st.lists(st.integers(-999, 999), min_size=1, max_size=6), st.sampled_from([",", ", "]))
def test_a_list_is_right_only_in_its_order(values, separator):
    written = separator.join(map(str, values[::-1]))
    for response in (rf"\boxed{{{written}}}", f"The list is [{written}]."):
        assert score(response, str(values), "list").lenient == (values == values[::-1])


def test_the_time_limit_holds_off_the_main_thread(monkeypatch):
    with ThreadPoolExecutor(2) as pool:
        with monkeypatch.context() as patch:
            patch.setattr(symbolic, "TIME_LIMIT", 0.3)
            tower = pool.submit(symbolic.equal, "x + 9^{9^{9^{9}}}", r"x + \sqrt{2}")
            assert not tower.result()
        results = pool.map(lambda n: score(rf"\boxed{{\sqrt{n}}}", r"2\sqrt2", "latex"), range(10))
        assert [result.correct for result in results] == [n == 8 for n in range(10)]


@pytest.mark.parametrize("content", ["(" * 400 + "x" + ")" * 400, "\ud800", "x\n\x00"], ids=len)
def test_a_formula_that_breaks_the_parser_is_wrong(content, monkeypatch):
    assert symbolic.parses(r"\pi")
    monkeypatch.setattr(symbolic, "TIME_LIMIT", 0.3)
    assert not score(rf"\boxed{{{content}}}", r"\pi", "latex").correct


def run(code):
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_leaves_its_parents_child_alone():
    run(
        "import os, sys\n"
        "from skillbench.tasks.scoring import symbolic\n"
        "assert symbolic.equal('x + x', '2x')\n"
        "process = symbolic._child._process\n"
        "if not os.fork(): sys.exit(symbolic._child._process is not None)\n"
        "assert os.wait()[1] == 0 and process.poll() is None"
    )


def test_the_exact_kinds_load_nothing_heavy():
    run(
        "import sys\n"
        "from skillbench.tasks.scoring import score, symbolic\n"
        f"for kind, answer in {REFERENCES}.items(): assert score(answer, answer, kind).lenient\n"
        "assert not {'torch', 'sympy', 'math_verify'} & set(sys.modules)\n"
        "assert symbolic._child._process is None"
    )
