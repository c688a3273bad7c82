"""The client against a real server on 127.0.0.1. docs/synthesis.md says how to start one.

The model may be far too small for the work, so these ask that each exchange completes and is read,
not that the model is right. `pytest -s` shows what it said.
"""

import os
from urllib.parse import urlsplit

import pytest

from skillbench.tasks.code.llm import ServerError
from skillbench.tasks.code.llm_judge import LlmJudge
from skillbench.tasks.code.llm_store import remembered
from skillbench.tasks.code.synthesis.plan import Plan, Price
from skillbench.tasks.code.synthesis.proposals import Proposal, propose
from skillbench.tasks.code.synthesis.solutions import solve
from skillbench.tasks.code.synthesis.workshop import open_workshop

URL = os.environ.get("SKILLBENCH_TEST_BASE_URL")
MODEL = os.environ.get("SKILLBENCH_TEST_MODEL")
MAX_TOKENS = 96

pytestmark = pytest.mark.skipif(
    not (URL and MODEL),
    reason="SKILLBENCH_TEST_BASE_URL and SKILLBENCH_TEST_MODEL name no server on 127.0.0.1",
)

STATEMENT = "Write fib(n), the n-th Fibonacci number, where fib(0) is 0 and fib(1) is 1."
LOOP = "def fib(n):\n    a, b = 0, 1\n    for _ in range(n):\n        a, b = b, a + b\n    return a"


@pytest.fixture(autouse=True)
def _allow(allowed_ports):
    allowed_ports.add(urlsplit(URL).port)


@pytest.fixture
def workshop(tmp_path):
    """At these prices, a dollar is one token of a reply."""
    prices = {MODEL: Price(0, 1e6)}
    plan = Plan("recursion_vs_dp", 1, MODEL, MODEL, MODEL, MAX_TOKENS, 1000, prices, URL)
    with open_workshop(plan, tmp_path / "data") as opened:
        yield opened


def outcome(call):
    try:
        result = call()
    except ServerError as error:
        result = str(error)
    print(result)
    return result


@pytest.mark.parametrize("approach", ["bottom-up dynamic programming", "memoised recursion"])
def test_the_judge_caches_a_verdict_or_says_that_there_was_none(tmp_path, approach):
    judge = LlmJudge(MODEL, URL, tmp_path)
    result = outcome(lambda: judge.matches([(STATEMENT, approach, LOOP)]))
    cached = [remembered(path, bool, pytest.fail) for path in tmp_path.glob("*.json")]
    assert (result == cached) if cached else ("said neither yes nor no" in result)


def test_proposals_are_asked_for_and_metered(workshop):
    print(propose(workshop, 0))
    reply = remembered(workshop.path("proposals/0000"), str, pytest.fail)
    print(repr(reply), workshop.budget.spent)
    assert reply
    assert 0 < workshop.budget.spent <= MAX_TOKENS


def test_embeddings_work_or_the_message_gives_a_way_on(workshop):
    result = outcome(lambda: len(workshop.embed([STATEMENT, LOOP])))
    assert result == 2 or "--embedding-base-url" in result


def test_a_solution_is_asked_for_and_repaired_if_it_fails(workshop):
    proposal = Proposal(statement=STATEMENT, entry="fib", calls=[[1], [10]])
    print(solution := solve(workshop, "fib", proposal, "b"))
    replies = list(workshop.folder.glob("solutions/fib-b-*.json"))
    assert len(solution.results) == 2 or len(replies) == 3
