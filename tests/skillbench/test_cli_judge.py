"""`skillbench judge` with the structural judge. tests/tasks/test_llm_judge.py has the other."""

import ast
import json
from pathlib import Path

import pytest

from skillbench.cli import main

WALK = """\
def reach(graph, start):
    seen, todo = {start}, [start]
    while todo:
        for other in graph[todo.pop(END)]:
            if other not in seen:
                seen.add(other)
                todo.append(other)
    return len(seen)
"""
DEPTH, BREADTH = WALK.replace("END", ""), WALK.replace("END", "0")
ROW = {"code": DEPTH, "pair": "dfs_vs_bfs"}


@pytest.fixture
def judge(tmp_path, capsys):
    def command(rows, *options, status=0):
        path = tmp_path / "rows.jsonl"
        path.write_bytes(("\ufeff" + "\r\n\r\n".join(map(json.dumps, rows))).encode())
        assert main(["judge", str(path), *options]) == status
        return capsys.readouterr()

    return command


def test_rows_gain_their_approach_and_broken_code_is_counted_apart(judge):
    cases = [
        (DEPTH, "a", "ok"),
        (f"```python\n{BREADTH[:120]}", "neither", "cut_off"),
        (f"Here it is:\n```python\n{BREADTH}```\nIt uses a queue.", "b", "ok"),
        (f"```python\n{DEPTH.replace('todo:', 'todo')}```", "neither", "unparsable"),
        ("def reach(graph, start):\n    return len(graph)", "neither", "ok"),
        ("", "neither", "missing"),
    ]
    rows = [ROW | {"id": number, "code": case[0]} for number, case in enumerate(cases)]
    printed = judge(rows)
    assert [json.loads(line) for line in printed.out.splitlines()] == [
        row | {"approach": approach, "code_state": state}
        for row, (_, approach, state) in zip(rows, cases, strict=True)
    ]
    assert printed.err == "a: 1, b: 1, neither: 1, cut off: 1, unparsable: 1, missing: 1\n"


def test_code_as_users_write_it(judge):
    lines = (Path(__file__).parents[1] / "tasks/cases/code.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    printed = judge([row | {"approach": None} for row in rows]).out.splitlines()
    assert [json.loads(line) for line in printed] == [row | {"code_state": "ok"} for row in rows]


def test_a_very_long_chain_of_elif_is_neither(judge):
    code = "def f(x):\n if x:\n  return 0\n" + " elif x:\n  return 1\n" * 1_500
    printed = judge([ROW | {"code": code + " else:\n  return f(x)"}])
    assert printed.err == "a: 0, b: 0, neither: 1\n"


def test_code_past_the_limit_is_not_parsed(judge, monkeypatch):
    judge([ROW])  # imports parse too
    code = "".join(f"def f{n}(x):\n    return x\n" for n in range(50_000))
    with monkeypatch.context() as patch:
        patch.delattr(ast, "parse")
        printed = judge([ROW | {"code": code}])
    assert printed.err == "a: 0, b: 0, neither: 0, too long: 1\n"


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([ROW, {"code": DEPTH}], [], "line 3: there is no pair"),
        ([ROW | {"code": 3}], [], "line 1: the code is not text"),
        ([ROW | {"pair": "dfs_vs_bsf"}], [], "did you mean 'dfs_vs_bfs'"),
        ([], [], "no rows"),
        ([ROW], ["--judge", "structure"], "did you mean 'structural'"),
        ([ROW], ["--judge-model", "gpt-4o"], "add --judge llm"),
    ],
)
def test_bad_input_gets_one_line_and_no_rows(judge, rows, options, message):
    printed = judge(rows, *options, status=2)
    assert message in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)
