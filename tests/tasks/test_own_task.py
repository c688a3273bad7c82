from pathlib import Path

import pytest

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.own_task import read_task
from skillbench.tasks.protocols import LITE, PAPER
from skillbench.tasks.suites import find_suite

SPLITS = ("train", "validation", "test")


def doubles(count):
    return [{"question": f"Double {n}.", "answer": 2 * n} for n in range(count)]


def questions(suite, split):
    return {d["question"] for s in suite.skills for d in suite.docs(s, split, None, 0)}


def one_doc(**row):
    suite = read_task([{"question": "Q?", "split": "test"} | row])
    return suite, suite.docs("data", "test", None, 0)[0]


def test_a_file_is_a_suite_named_by_its_stem(tmp_path):
    lines = [f"{row['question']};{row['answer']}" for row in doubles(200)]
    (path := tmp_path / "doubles.csv").write_text("\n".join(["Input;Target", *lines]))
    suite = read_task(path, "question=input,answer=target")
    assert (suite.name, suite.source, suite.skills) == ("data", "doubles.csv", ("doubles",))
    assert (suite.limit(LITE), suite.limit(PAPER)) == (None, None)
    sizes = [len(questions(suite, split)) for split in SPLITS]
    assert sum(sizes) == 200
    assert sizes == pytest.approx([100, 40, 60], abs=15)


def test_a_frame_reads_as_its_rows_do():
    import pandas

    frame = pandas.DataFrame([*doubles(30), {}]).assign(reply=pandas.NA)
    assert frame["answer"].dtype == float
    expected = read_task(doubles(30)).docs("data", "test", None, 0)
    assert read_task(frame).docs("data", "test", None, 0) == expected


def test_a_question_keeps_its_split_as_the_file_grows_or_is_sorted():
    small, large = read_task(doubles(40)), read_task(doubles(90)[::-1])
    assert all(questions(small, split) < questions(large, split) for split in SPLITS)
    assert read_task(doubles(40)[::-1]).docs("data", "test", 3, 0) == small.docs(
        "data", "test", 3, 0
    )


def test_a_question_typed_again_or_under_another_skill_stays_in_its_split(caplog):
    rows = [row | {"skill": "a"} for row in doubles(40) * 2]
    rows += [row | {"skill": "b", "question": f" DOUBLE  {n}"} for n, row in enumerate(doubles(40))]
    suite = read_task(rows)
    for split in SPLITS:
        first, second = ([d["answer"] for d in suite.docs(s, split, None, 0)] for s in "ab")
        assert sorted(first) == sorted(second)
    assert "leaving out 40 repeated questions" in caplog.text


def test_a_split_column_is_obeyed_but_a_test_question_is_never_trained_on():
    rows = [row | {"split": "Train"} for row in doubles(3)]
    suite = read_task([*rows, {"question": "double 1", "answer": 2, "split": "test"}])
    assert questions(suite, "train") == {"Double 0.", "Double 2."}
    assert (suite.splits, suite.best_prompt) == (("train", "test"), "2_shot")
    with pytest.raises(InputError, match="no validation row of 'data'"):
        questions(suite, "validation")


def test_shots_are_the_same_training_rows_for_every_item():
    suite = read_task(doubles(40))
    train = suite.docs("data", "train", 3, 0)
    first, second = (suite.prompt(doc, "2_shot") for doc in suite.docs("data", "test", 2, 0))
    assert first[:-1] == second[:-1]
    assert first[0]["content"].endswith(train[0]["question"])
    assert first[3]["content"] == f"The answer is \\boxed{{{train[1]['answer']}}}."
    assert suite.prompt(train[0], "2_shot")[2]["content"] == train[2]["question"]
    with pytest.raises(InputError, match="99_shot needs 99 training rows"):
        suite.prompt(train[0], "99_shot")


@pytest.mark.parametrize(
    ("row", "right", "wrong"),
    [
        ({"answer": "1,500"}, "1500.0", "1.5"),
        ({"answer": 1e-7}, "0.0000001", "0"),
        ({"answer": "1.5E+03"}, "1500", "1.5"),
        ({"answer": "−１２．５"}, "-12.50", "12.5"),
        ({"answer": "1/2"}, "0.5", "2"),
        ({"answer": "XIV"}, "\\text{XIV}", "XVI"),
        ({"answer": "007", "kind": "Text"}, "007", "7"),
        ({"answer": [1, 2], "kind": "list"}, "1, 2", "2, 1"),
    ],
)
def test_a_number_is_compared_by_value_and_the_rest_as_text(row, right, wrong):
    suite, doc = one_doc(**row)
    scores = [suite.score(doc, f"\\boxed{{{box}}}")["scores"]["acc"] for box in (right, wrong)]
    assert scores == [1, 0]


@pytest.mark.parametrize(
    ("reply", "parts"),
    [
        ("2 + 2 = 4.", ("2 + 2 = 4.\nThe answer is \\boxed{", "4}.")),
        ("So \\boxed{4}!", ("So \\boxed{", "4}!")),
    ],
)
def test_a_reply_ends_on_the_boxed_answer(reply, parts):
    suite, doc = one_doc(answer=4, reply=reply)
    assert suite.reply(doc) == parts


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (doubles(6) * 5, "6 questions of 'data', and needs 20 rows .* add 14"),
        ([{"question": "Q"}], "no column answer"),
        ([*doubles(30), {"question": "Q"}], "row 31: there is no answer"),
        ([*doubles(30), {"question": "Double 1.", "answer": 3}], "row 31: .* answer '2' above"),
        ([*doubles(1), {"question": "Q", "answer": 1, "skill": "a"}], "row 1: there is no skill"),
        ([{"question": "Q", "answer": "3,5"}], "a decimal or a list"),
        ([{"question": "Q", "answer": "#DIV/0!"}], "a missing value"),
        ([{"question": "Q", "answer": ["a", "b"]}], "the answer is an array"),
        ([{"question": "Q", "answer": "x", "kind": "numbr"}], "did you mean 'number'"),
        ([{"question": "Q", "answer": "x", "kind": "number"}], "row 1: cannot read the answer"),
        ([{"question": "Q", "answer": 1, "reply": "\\boxed{2}"}], "does not score"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises(InputError, match=message):
        read_task(rows)


def test_a_doubtful_number_is_never_guessed_in_silence(tmp_path, caplog):
    one_doc(answer="(7)")
    assert "1 answer with digits as text, such as '(7)' in row 1" in caplog.text
    (path := tmp_path / "a.csv").write_text("question;answer\nTen thousand?;10.000")
    with pytest.raises(InputError, match=r"line 2: .* a decimal or thousands"):
        read_task(path)


def test_another_package_registers_a_suite(tmp_path, monkeypatch):
    """The suite is the one that docs/own-task.md shows."""
    page = (Path(__file__).parents[2] / "docs" / "own-task.md").read_text(encoding="utf-8")
    source = page.partition("```python\n# spelling.py\n")[2].partition("```")[0]
    (tmp_path / "spelling.py").write_text(source)
    (info := tmp_path / "spelling-1.2.dist-info").mkdir()
    (info / "METADATA").write_text("Name: spelling\nVersion: 1.2\n")
    points = ["spelling = spelling:SUITE", "words = spelling:WORDS", "gone = spelling:GONE"]
    (info / "entry_points.txt").write_text("\n".join(["[skillbench.suites]", *points]))
    monkeypatch.syspath_prepend(tmp_path)
    suite = find_suite("spelling")
    (doc,) = suite.docs("backwards", "test", 1, 0)
    assert (suite.source, suite.prompt(doc, "base")) == ("spelling 1.2", "Spell lamp backwards.")
    assert [suite.score(doc, text)["scores"] for text in ("pmal", "pmxx")] == [
        {"likeness": 1},
        {"likeness": 0.5},
    ]
    for name, message in {"words": "no Suite", "gone": "cannot load", "speling": "mean"}.items():
        with pytest.raises(InputError, match=message):
            find_suite(name)


def test_no_skill_takes_the_name_of_a_reports_last_row():
    with pytest.raises(InputError, match="rename that skill"):
        read_task([{"question": "Mean of 1, 3?", "answer": 2, "skill": "average", "split": "test"}])
