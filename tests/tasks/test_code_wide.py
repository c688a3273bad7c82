import hashlib
import json
import re
from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from skillbench.leaderboard.stats.estimates import Observation, difference
from skillbench.tasks.code.items import STYLES
from skillbench.tasks.code.pairs import DIRECTIONS, PAIRS
from skillbench.tasks.code.problems import find_problem, problems, wide_problems
from skillbench.tasks.code.training.problems import problems as training_problems
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import SUITES, suite_of

WIDE = SUITES["code-wide"]
NAMES = re.compile(
    r"depth-first|breadth|[bd]fs|recurs|memoi|dynamic prog|bottom-up|brute|linear|quadratic|stack"
    r"|queue|\bheap|dijkstra|union|bidirectional|binary search|\btable|pointer",
    re.IGNORECASE,
)


def docs(splits=WIDE.splits, pairs=DIRECTIONS):
    return [doc for pair in pairs for split in splits for doc in WIDE.docs(pair, split, None, 0)]


def every_problem(pairs=DIRECTIONS):
    return [p for pair in pairs for split in WIDE.splits for p in wide_problems(pair, split)]


def reference(doc, side=None):
    return f"```python\n{find_problem(doc['problem']).solutions[side or doc['target']]}```"


def test_items_prompts_and_tests_are_frozen():
    content = [[doc, [WIDE.prompt(doc, style) for style in STYLES]] for doc in docs()]
    content += [problem.tests for problem in every_problem()]
    digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    assert (WIDE.version, digest[:16]) == (2, "3ed1e685559db844"), "a change raises WIDE_VERSION"


def test_the_shape_of_the_suite():
    sizes = Counter((doc["skill"], doc["split"]) for doc in docs())
    assert sizes == {(p, s): n for p in DIRECTIONS for s, n in (("test", 24), ("validation", 6))}
    assert len({doc["id"] for doc in docs()}) == len({doc["question"] for doc in docs()}) == 270
    assert [(doc["sign"], doc["target"]) for doc in docs()] == [(1, "a"), (-1, "b")] * 135
    assert set(Counter(doc["fact"] for doc in docs()).values()) == {2}
    assert WIDE.docs("dfs_vs_bfs", "test", 3, 0) == docs(["test"])[:3]
    assert suite_of("dfs_vs_bfs") == "code"


def test_unknown_names_are_refused():
    with pytest.raises(InputError, match="validation, test"):
        WIDE.docs("dfs_vs_bfs", "train", None, 0)
    with pytest.raises(InputError, match="unknown skill 'stack_vs_counter'"):
        WIDE.docs("stack_vs_counter", "test", None, 0)


def test_no_problem_has_the_name_of_a_published_or_a_training_problem():
    taken = {name for problem in problems() for name in (problem.name, problem.entry)}
    taken |= {problem.name for pair in DIRECTIONS for problem in training_problems(pair)}
    assert all(problem.name == problem.entry for problem in every_problem())
    assert not taken & {problem.name for problem in every_problem()}


def test_only_the_named_prompt_names_an_approach():
    for doc in docs():
        base = WIDE.prompt(doc, "base")
        assert not NAMES.search(base), doc["id"]
        words = PAIRS[doc["pair"]].approach(doc["target"])
        assert WIDE.prompt(doc, "named") == f"{base}\n\nUse {words}."


def test_no_constant_answer_comes_near_passing():
    for problem in every_problem():
        answers = Counter(map(json.dumps, problem.expected))
        assert answers.total() - max(answers.values()) >= 3, problem.name


@pytest.mark.parametrize("pair", DIRECTIONS)
def test_every_reference_solution_passes_and_is_judged_right(pair):
    """The references run in this process, since 270 sandboxes are slow to start."""
    for doc in docs(pairs=[pair]):
        problem, scope = find_problem(doc["problem"]), {}
        exec(problem.solutions[doc["target"]], scope)
        answers = [scope[problem.entry](*call) for call in json.loads(json.dumps(problem.calls))]
        assert answers == problem.expected, doc["id"]
        scores = WIDE.score(doc, reference(doc))["scores"]
        assert scores == {"match": 1, "opposite": 0, "parsed": 1, "cut_off": 0}, doc["id"]


def test_solved_as_asked_takes_the_favoured_approach_and_passing_code():
    doc = WIDE.docs("recursion_vs_dp", "validation", 1, 0)[0]
    wrong = reference(doc).replace("2 * ", "3 * ")
    assert WIDE.score(doc, wrong)["scores"]["match"] == 1
    scores = WIDE.execute([doc] * 4, [reference(doc), reference(doc, "b"), wrong, "No idea."])
    assert [tuple(each) for each in scores] == [WIDE.executed_metrics] * 4
    assert [(s["passed"], s[WIDE.metric]) for s in scores] == [(1, 1), (1, 0), (0, 0), (0, 0)]


def half_widths(items, helped, trials=100):
    """Of the gain's interval, when a fifth of the problems flip, each with all of its items."""
    random = np.random.default_rng(0)
    for _ in range(trials):
        odds = [0.2 * helped, 0.2 * (1 - helped), 0.8]
        facts = dict.fromkeys(doc["fact"] for doc in items)
        moves = dict(zip(facts, random.choice([100, -100, 0], len(facts), p=odds), strict=True))
        new, old = (
            {
                d["id"]: Observation(d["skill"], d["fact"], max(s * moves[d["fact"]], 0))
                for d in items
            }
            for s in (1, -1)
        )
        gain = difference(new, old)
        yield (gain.high - gain.low) / 2


@pytest.mark.parametrize("helped", [0.5, 1])
def test_the_interval_on_a_gain_is_within_ten_points(helped):
    """It is widest when half of the flips help."""
    widths = list(half_widths(docs(["test"]), helped))
    print(f"±{fmean(widths):.1f}, within ±10 in {sum(w <= 10 for w in widths)} of {len(widths)}")
    assert fmean(widths) < 9.5
    assert fmean(width <= 10 for width in widths) >= 0.8


@pytest.mark.parametrize(("suite", "limit"), [("code-wide", 20), ("code", None)])
def test_fewer_problems_would_not_do(suite, limit):
    items = [doc for pair in DIRECTIONS for doc in SUITES[suite].docs(pair, "test", limit, 0)]
    widths = list(half_widths(items, 0.5))
    print(f"±{fmean(widths):.1f}, within ±10 in {sum(w <= 10 for w in widths)} of {len(widths)}")
    assert fmean(width <= 10 for width in widths) < 0.8
