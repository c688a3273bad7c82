import json
import random
import re
import shutil
import threading
from collections import Counter

import pytest

from skillbench.cli import main
from skillbench.tasks.code.llm_store import remembered
from skillbench.tasks.code.problems import problems, wide_problems
from skillbench.tasks.code.synthesis.budget import Budget, CapReachedError
from skillbench.tasks.code.synthesis.plan import BATCH, PRICES, Plan, Price
from skillbench.tasks.code.synthesis.proposals import Proposal, Sieve
from skillbench.tasks.code.synthesis.replies import objects_in
from skillbench.tasks.code.synthesis.themes import THEMES, assignment
from skillbench.tasks.code.synthesis.workshop import open_workshop
from skillbench.tasks.code.training.examples import read_examples

pytestmark = pytest.mark.usefixtures("server")

PAIR = "recursion_vs_dp"
RECURSIVE = "def total(n):\n    return n + total(n - 1) if n else 0"
LOOP = "def total(n):\n    return sum(range(n + 1))"
CALLS = [[0], [3], [4]]
# The loop's author, by the word in the statement. A repair gets the same again, except "slips".
LOOPS = {
    "slips": "def total(n):\n    return sum(range(n + 1)) + oops",
    "stumbles": "def total(n):\n    return sum(range(n + 1)) * n // n",
    "crashes": "def total(n):\n    return [0][n]",
    "differs": "def total(n):\n    return sum(range(n))",
    "chats": "I would rather not.",
}
COPIES = {"leaked": problems()[-1], "wide": wide_problems("dfs_vs_bfs", "test")[-1]}
CHECKS = {
    "refuted": '{"follows": false, "confidence": 0.9}',
    "doubted": '{"follows": true, "confidence": 0.69}',
    "mumbled": '{"follows": true, "confidence": 70}',
}


def problem(statement):
    return {"statement": statement, "entry": "total", "calls": CALLS}


class Script:
    """A model whose n-th problem has the n-th of `fates` in its statement, or else `otherwise`."""

    def __init__(self, server, *fates, otherwise="fine"):
        self.fates, self.otherwise = dict(enumerate(fates)), otherwise
        server.chat, server.embed = self.chat, self.embed

    def chat(self, prompt):
        if settings := re.findall(r"Setting: (.*)\. The function returns (.*)\.", prompt):
            numbers = map([assignment(n) for n in range(400)].index, settings)
            return "\n".join(map(self.propose, numbers))
        fate = re.search(r"Sum up to n \((\w+)", prompt)[1]
        if "confidence" in prompt:
            return CHECKS.get(fate, '```json\n{"follows": true, "confidence": 0.7}\n```')
        if "with memoised recursion," in prompt:
            return f"```python\n{RECURSIVE}\n```"
        code = LOOP if "NameError" in prompt else LOOPS.get(fate, LOOP)
        return f"```python\n{code}\n```"

    def propose(self, number):
        fate = self.fates.get(number, self.otherwise)
        line = json.dumps(problem(f"Sum up to n ({fate}), number {number}."))
        return line[:-9] if fate == "garbled" else line

    def embed(self, text):
        seed = "twin" if "(twin)" in text else text
        for fate, copied in COPIES.items():
            seed = copied.wordings[-1] if f"({fate})" in text else seed
        dice = random.Random(seed)
        return [dice.gauss(0, 3) for _ in range(64)]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def run(server, folder, capsys):
    """The command's JSON, or its message if it exits with 2."""

    def command(*options, target=1, status=0, pair=PAIR):
        fixed = ["-o", folder, "--base-url", server.url, "--target", target, "--json"]
        code = main(["synthesize", pair, *map(str, [*fixed, *options])])
        printed = capsys.readouterr()
        assert code == status, printed.err
        assert server.key not in printed.out + printed.err
        return printed.err if status == 2 else json.loads(printed.out)

    return command


def billed(server):
    return sum(PRICES[model].of(prompt, reply) for model, prompt, reply in server.bills)


def paid_twice(server):
    return len(server.requests) - len(set(map(json.dumps, server.requests)))


def test_every_stage(server, run, folder):
    rejects = ["twin", "leaked", "garbled", "crashes", "chats", "differs", *CHECKS]
    Script(server, "twin", *rejects, "slips", "stumbles")
    summary = run(target=3)
    assert summary["rejected"] == {
        "duplicate": 1,
        "like an evaluation problem": 1,
        "unreadable proposal": 1,
        "did not run": 2,
        "disagreed": 1,
        "approach not confirmed": 2,
        "unreadable check": 1,
    }
    assert summary["dollars"] == pytest.approx(billed(server))
    twin, repaired, stumbling = read_examples(folder)
    assert (twin.a, twin.b, twin.calls) == (RECURSIVE, LOOP, CALLS)
    assert (repaired.b, stumbling.calls) == (LOOP, CALLS[1:])

    solving = [
        prompt for prompt in server.prompts if "with bottom-up dynamic programming," in prompt
    ]
    attempts = Counter(re.search(r"\((\w+)\)", prompt)[1] for prompt in solving)
    assert [attempts[fate] for fate in ("twin", "slips", "crashes", "fine")] == [1, 2, 3, 0]
    assert any("total(3) failed" in p and "line 2" in p and "IndexError" in p for p in solving)
    assert {body["model"] for body in server.requests} == {Plan.writer, Plan.checker, Plan.embedder}

    written = {path: path.read_bytes() for path in folder.rglob("*.json*")}
    assert not any(server.key.encode() in content for content in written.values())
    asked = len(server.requests)
    assert run(target=3) == summary
    assert len(server.requests) == asked
    assert {path: path.read_bytes() for path in written} == written


def test_it_tops_up_by_what_is_missing(server, run):
    Script(server, "fine", *["leaked"] * 9, "fine", otherwise="leaked")
    assert run(target=2)["rejected"] == {"like an evaluation problem": 13}
    assert sum("Setting:" in prompt for prompt in server.prompts) == 2 + 1


def test_the_wide_suites_problems_are_avoided_too(server, run):
    Script(server, "wide", "fine")
    assert run()["rejected"] == {"like an evaluation problem": 1}


def test_it_gives_up_after_five_rounds(server, run, folder):
    Script(server, otherwise="leaked")
    assert run(status=1)["ending"] == "rounds"
    assert len(server.prompts) == 5
    assert not (folder / "examples.jsonl").exists()


def test_themes_rotate_and_no_framing_comes_twice_in_a_batch():
    themes, framings = zip(*map(assignment, range(400)), strict=True)
    assert themes == THEMES * 20
    assert (len(set(themes)), len(set(framings))) == (20, 20)
    assert len(set(zip(themes, framings, strict=True))) == 400
    assert all(len(set(framings[n : n + BATCH])) == BATCH for n in range(0, 400, BATCH))


@pytest.mark.parametrize(("cosine", "objection"), [(0.84, None), (0.86, "duplicate")])
def test_similarity_is_by_cosine(cosine, objection):
    sieve = Sieve([[0, 0, 1]])
    assert sieve.objection([5, 0, 0]) is None
    assert sieve.objection([9 * cosine, 9 * (1 - cosine**2) ** 0.5, 0]) == objection


def test_proposals_as_models_write_them():
    good = problem("Sum up to n, with {braces} in it.")
    line = json.dumps(good)
    for reply in (f"```json\n[{line}]\n```", f'{{"all": [{line}]}}', f"So: [{line}, {line[:50]}"):
        assert [found.model_dump() for found in objects_in(reply, Proposal)] == [good]
    for fault in (
        {"entry": "a b"},
        {"calls": [[1], [1]]},
        {"calls": [1, 2]},
        {"calls": [[1], [float("nan")]]},
        {"statement": "..."},
        {"statement": "Half of a surrogate pair: \ud83d"},
    ):
        assert objects_in(json.dumps(good | fault), Proposal) == []


def test_the_cap_holds_across_threads_and_resumes(server, run, folder):
    Script(server)
    spent = []
    for cap in (0.002, 0.0045, 0.0045):
        summary = run("--max-cost", cap, "--max-tokens", 300, target=4, status=1)
        assert summary["ending"] == "cap"
        assert summary["dollars"] == pytest.approx(billed(server))
        assert billed(server) <= cap
        spent.append(billed(server))
    assert spent[0] < spent[1] == spent[2]
    assert any("Solve this" in prompt for prompt in server.prompts)
    assert run("--max-tokens", 300, target=4)["accepted"] == len(read_examples(folder)) == 4
    assert paid_twice(server) == 0


def test_each_stage_has_its_temperature_where_the_model_takes_one(server, run):
    Script(server)
    run("--model", "gpt-4o", "--check-model", "gpt-4o-mini")
    assert {(body["model"], body.get("temperature")) for body in server.requests} == {
        *(("gpt-4o", 0.9), ("text-embedding-3-small", None), ("gpt-4o", 0.4), ("gpt-4o-mini", 0.2))
    }


@pytest.mark.parametrize("model", [Plan.writer, "local"])
def test_the_cap_holds_when_every_reply_is_as_dear_as_can_be(server, run, model):
    Script(server)
    usage = {"prompt_tokens": 1, "completion_tokens": 1000}
    server.chat = lambda _: (200, {"choices": [{"message": {"content": ""}}], "usage": usage})
    prices = ["--model", model, "--price", f"{model}=0,1000", "--price", "text-embedding-3-small=0"]
    summary = run(*prices, "--max-tokens", 1000, "--max-cost", 3.5, target=40, status=1)
    assert (summary["dollars"], len(server.prompts)) == (3, 3)


def test_a_run_that_the_cap_ends_keeps_its_examples(server, run, folder):
    Script(server)
    assert run()["accepted"] == 1
    free = ["--price", "text-embedding-3-small=0"]
    # A target of 2 needs a second batch. This one is free, and so are the stored solutions.
    shutil.copy(folder / "work/proposals/0000.json", folder / "work/proposals/0001.json")
    (folder / "examples.jsonl").unlink()
    assert run(*free, "--max-cost", 0, target=2, status=1)["accepted"] == 1
    assert len(read_examples(folder)) == 1


def test_money_in_flight_is_waited_for_and_is_spent_after_a_kill(tmp_path):
    budget = Budget(tmp_path / "spent.json", 10)
    budget.hold(6)
    with pytest.raises(CapReachedError):
        Budget(tmp_path / "spent.json", 10).hold(6)
    second = threading.Thread(target=budget.hold, args=(6,), daemon=True)
    second.start()
    second.join(0.05)
    assert second.is_alive()
    budget.settle(6, 1)
    second.join(20)
    assert Budget(tmp_path / "spent.json", 10).spent == 7


@pytest.mark.parametrize(("status", "dollars"), [(429, 1), (504, 1 + 10), (None, 1 + 10)])
def test_a_retry_is_metered_unless_the_request_was_refused(server, folder, status, dollars):
    server.chat, server.faults = (lambda _: "four"), [(status, {})]
    prices = PRICES | {"gpt-4o": Price(0, 1e6)}
    with open_workshop(Plan(PAIR, max_tokens=10, max_cost=20, prices=prices), folder) as workshop:
        assert workshop.ask("step", "gpt-4o", "Hello", 0) == "four"
    assert workshop.budget.spent == dollars


def test_the_cap_stops_retries(server, run):
    Script(server)
    server.chat = lambda _: (504, {})
    assert run("--max-cost", 0.025, status=1)["ending"] == "cap"
    assert len(server.prompts) == 2


def test_a_server_that_is_down_costs_nothing(run, folder, closed_url):
    assert "no reply from" in run("--base-url", closed_url, status=2)
    assert remembered(folder / "work/spent.json", float, pytest.fail) == 0


@pytest.mark.parametrize("stage", ["Setting:", "An earlier attempt", "confidence"])
def test_a_run_resumes_after_a_failure(server, run, stage):
    script = Script(server, "slips")
    echo = (401, {"error": {"message": server.key}})
    server.chat = lambda prompt: echo if stage in prompt else script.chat(prompt)
    assert "refused the key" in run(status=2)
    server.chat = script.chat
    assert run()["dollars"] == pytest.approx(billed(server))
    assert paid_twice(server) == 1  # the call that was refused


def test_a_model_that_proposes_nothing_can_be_replaced(server, run):
    Script(server, otherwise="garbled")
    assert "proposed no readable problem" in run("--model", "gpt-4o-mini", status=2)
    Script(server)
    assert run()["accepted"] == 1
    assert f"whose model is {Plan.writer}," in run("--model", "gpt-4o-mini", status=2)
    assert f"whose pair is {PAIR}," in run(pair="dfs_vs_bfs", status=2)


def test_embeddings_can_come_from_another_server(server, start_server, run):
    other = start_server()
    other.embed, server.embed = Script(server).embed, None
    assert "--embedding-base-url" in run(status=2)
    assert not server.prompts
    assert run("--embedding-base-url", other.url)["accepted"] == 1
    assert other.keys == {"none"}


def test_a_folder_of_format_1_resumes(server, run, folder):
    Script(server)
    stored = {
        "plan": {"pair": PAIR, "model": "gpt-4o"},
        "spent": 2.5,
        "proposals/0000": json.dumps(problem("Sum up to n (stored).")),
        "solutions/0000-0-a": {"code": RECURSIVE, "results": {"1": 6, "2": 10}},
        "solutions/0000-0-b-0": LOOP,
    }
    for step, value in stored.items():
        (path := folder / "work" / f"{step}.json").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"format": 1, "value": value}))
    assert run("--model", "gpt-4o")["dollars"] == pytest.approx(2.5 + billed(server))
    assert "gpt-4o" not in {body["model"] for body in server.requests}
    assert read_examples(folder)[0].calls == CALLS[1:]


def test_a_folder_in_use_or_full_of_other_files_is_refused(server, run, folder):
    with open_workshop(Plan(PAIR), folder):
        assert "another run" in run(status=2)
    shutil.rmtree(folder / "work")
    (folder / "examples.jsonl").write_text("precious")
    assert "holds other files" in run(status=2)
    assert not server.requests


def test_the_estimate_follows_the_prices_and_calls_nothing(server, run, folder):
    usual = run("--dry-run", target=200)
    assert usual[0]["calls"] * BATCH == 700
    halved = run("--dry-run", "--price", f"{Plan.writer}=0.5,2.5", target=200)
    ratios = [a["dollars"] / b["dollars"] for a, b in zip(usual, halved, strict=True)]
    assert ratios == pytest.approx([2, 1, 2, 1])
    assert not server.requests
    assert not folder.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "local"], "--price local=0"),
        (["--price", "gpt-4o"], "cannot read the price"),
        (["--price", "gpt-4o=-1,2"], "cannot read the price"),
        (["--price", "gpt-4o=nan"], "cannot read the price"),
        (["--max-cost", "nan"], "the cost cap is nan"),
    ],
)
def test_bad_options(run, options, message):
    assert message in run(*options, status=2)
