import json
import threading
from unittest.mock import Mock

import openai
import pytest

from skillbench.cli import main
from skillbench.tasks.code.llm import ServerError
from skillbench.tasks.code.llm_judge import LlmJudge

pytestmark = pytest.mark.usefixtures("server")

CASES = [("Count the rooms.", "depth-first search", f"def f(): return {n}") for n in range(6)]
EVEN = [True, False] * 3


def by_parity(prompt):
    return "No." if int(prompt.partition("return ")[2][0]) % 2 else "Yes."


def test_cases_are_judged_at_once_and_only_once(server, tmp_path):
    together = threading.Barrier(len(CASES), timeout=20)
    server.chat = lambda prompt: (together.wait(), by_parity(prompt))[1]
    judge = LlmJudge(base_url=server.url)
    assert judge.matches(CASES * 2) == EVEN * 2
    assert judge.matches(CASES[::-1]) == EVEN[::-1]
    assert judge.name == "llm:gpt-6-luna"
    assert len(server.requests) == len(list(tmp_path.glob("cache/judge/*"))) == len(CASES)
    assert any(all(part in prompt for part in CASES[0]) for prompt in server.prompts)


def test_another_model_or_server_is_asked_afresh(server, start_server, tmp_path):
    other = start_server()
    server.chat, other.chat = (lambda _: "yes"), (lambda _: "no")
    assert LlmJudge("one", server.url, tmp_path).matches(CASES[:1]) == [True]
    assert LlmJudge("one", other.url, tmp_path).matches(CASES[:1]) == [False]
    assert LlmJudge("two", server.url, tmp_path).matches(CASES[:1]) == [True]
    assert [body["model"] for body in server.requests] == ["one", "two"]


def test_answers_as_models_write_them(server):
    answers = {
        "YES": True,
        "**Yes**, it recurses.": True,
        "Answer: no": False,
        "No\r\nIt uses a queue.": False,
        "no - a queue": False,
        "<think>Yes. Or rather…</think>\nNo.": False,
    }
    server.chat = lambda prompt: list(answers)[int(prompt.partition("return ")[2][0])]
    assert LlmJudge(base_url=server.url).matches(CASES) == list(answers.values())


@pytest.mark.parametrize(
    "reply", ["", "Not sure", "yes or no", "yes/no", "No doubt it does", "<think>No."]
)
def test_an_unreadable_reply_is_an_error_and_holds_up_no_other(server, reply):
    server.chat = lambda prompt: reply if "return 0" in prompt else by_parity(prompt)
    judge = LlmJudge(base_url=server.url, workers=1)
    with pytest.raises(ServerError, match="neither yes nor no in 1 of 6"):
        judge.matches(CASES)
    server.chat = by_parity
    assert judge.matches(CASES) == EVEN
    assert len(server.requests) == len(CASES) + 1


@pytest.mark.parametrize("failure", [(400, {}), (200, b"<html>")])
def test_a_failed_call_is_an_error_and_the_run_resumes(server, failure):
    server.chat = lambda prompt: failure if "return 3" in prompt else by_parity(prompt)
    judge = LlmJudge(base_url=server.url, workers=1)
    with pytest.raises(ServerError):
        judge.matches(CASES)
    server.chat = by_parity
    assert judge.matches(CASES) == EVEN
    assert len(server.bills) == len(CASES)


def test_the_command_asks_about_both_sides_of_whole_code(server, tmp_path, capsys):
    def answer(prompt):
        side = "deep" if "depth-first" in prompt else "wide"
        return "yes" if side in prompt else "no"

    server.chat = answer
    codes = [f"def f():\n    return '{word}'" for word in ("deep", "wide", "deep wide", "other")]
    rows = [
        {"code": code, "pair": "dfs_vs_bfs", "problem": "Count the rooms."}
        for code in ["```python\ndef f():\n    x = (", *codes]
    ]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = ["--judge", "llm", "--model", "local", "--base-url", server.url]
    assert main(["judge", str(path), *options]) == 0
    approaches = [json.loads(line)["approach"] for line in capsys.readouterr().out.splitlines()]
    assert approaches == ["neither", "a", "b", "neither", "neither"]
    assert [body["model"] for body in server.requests] == ["local"] * 8
    assert all("Count the rooms." in prompt for prompt in server.prompts)


def test_the_command_opens_one_client(server, tmp_path, monkeypatch):
    server.chat = lambda _: "yes"
    monkeypatch.setattr(openai, "OpenAI", opened := Mock(wraps=openai.OpenAI))
    (rows := tmp_path / "rows.jsonl").write_text(
        json.dumps({"code": "def one():\n    return 1", "pair": "dfs_vs_bfs"})
    )
    assert main(["judge", str(rows), "--judge", "llm"]) == 0
    assert opened.call_count == 1
