"""`skillbench data` over the table of suites, and `skillbench score` on files with a bad row."""

import json
from dataclasses import replace

import pytest

from skillbench.cli import main
from skillbench.tasks.math.suite import MATH
from skillbench.tasks.suites import SUITES


@pytest.fixture
def run(capsys):
    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, [json.loads(line) for line in printed.out.splitlines()], printed.err

    return command


def test_data_finds_any_suite_of_the_table(run, monkeypatch):
    monkeypatch.setitem(SUITES, "lists", replace(MATH, name="lists", skills=["list_length"]))
    status, rows, _ = run(
        "data", "lists", "--limit", 2, "--split", "reworded", "--prompt", "2_shot"
    )
    assert status == 0
    assert [row["id"] for row in rows] == ["list_length/reworded/0", "list_length/reworded/1"]
    assert rows[0]["prompt"][-1] == {"role": "user", "content": rows[0]["question"]}


def test_data_names_the_skills_that_lack_a_split(run):
    skills = "divide_single_digits,long_division"
    status, rows, note = run("data", "math", "--split", "harder", "--limit", 1, "--skills", skills)
    assert (status, [row["id"] for row in rows]) == (0, ["long_division/harder/0"])
    assert note == "There are no harder items for divide_single_digits.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["code", "--split", "harder"], "choose from train, validation, test"),
        (["code", "--seed", 1], "leave --seed out"),
        (["maze", "--seed", 1], "leave them out"),
        (["code", "--skills", "list_length"], "unknown skill"),
    ],
)
def test_data_refuses_what_a_suite_lacks(run, arguments, message):
    status, rows, error = run("data", *arguments)
    assert (status, rows) == (2, [])
    assert message in error


def test_score_goes_on_past_a_reference_that_it_cannot_read(run, tmp_path):
    given = [
        {"response": r"\boxed{4}", "answer": answer, "kind": "number"}
        for answer in ("4", "many", "5", "a few")
    ]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, given)))
    status, rows, error = run("score", path)
    assert (status, [row["correct"] for row in rows]) == (2, [True, None, False, None])
    assert "'a few'" in rows[3]["error"]
    assert "1 of 2 correct" in error
    assert "line 2: cannot read the answer 'many'" in error
    assert "not scored: 4" in error
