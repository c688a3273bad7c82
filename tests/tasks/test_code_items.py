import hashlib
import json
import re
from collections import Counter

import pytest

from skillbench.tasks.code.items import STYLES, VERSION, items, prompt
from skillbench.tasks.code.metrics import executed, judged, judged_by
from skillbench.tasks.code.pairs import DIRECTIONS, PAIRS
from skillbench.tasks.code.problems import find_problem, problems
from skillbench.tasks.inputs.errors import InputError

NAMES = re.compile(
    r"depth-first|breadth|[bd]fs|recurs|memoi|dynamic prog|bottom-up|brute|linear|quadratic|stack"
    r"|queue|heap|dijkstra|union|bidirectional|binary search|table|pointer|counter",
    re.IGNORECASE,
)


def reference(item, side):
    return f"```python\n{find_problem(item.problem).solutions[side]}```"


def test_items_prompts_and_tests_are_frozen():
    content = [[item.as_dict(), [prompt(item, style) for style in STYLES]] for item in items()]
    content += [problem.tests for problem in problems()]
    digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    assert (VERSION, digest[:16]) == (1, "77d03a81350a174d"), "a change raises VERSION"


def test_the_shape_of_the_suite():
    assert len({item.id for item in items()}) == len({item.question for item in items()}) == 72
    assert Counter(item.category for item in items()) == {"graph": 24, "dp": 24, "structures": 24}
    assert {item.pair for item in items()} == set(PAIRS)
    assert {item.skill for item in items()} == set(DIRECTIONS)
    assert {(item.sign, item.target) for item in items()} == {(1, "a"), (-1, "b")}
    assert {(i.problem, i.direction) for i in items() if i.pair != i.direction} == {
        ("valid_parentheses", "stack_vs_recursion")
    }


@pytest.mark.parametrize("skill", [None, *DIRECTIONS])
def test_every_leading_slice_is_balanced(skill):
    for limit in range(len(items(skill)) + 1):
        assert sum(item.sign for item in items(skill, limit=limit)) == limit % 2


def test_only_the_named_prompt_names_an_approach():
    for item in items():
        assert not NAMES.search(prompt(item, "base")), item.id
        words = PAIRS[item.pair].approach(item.target)
        assert prompt(item, "named") == f"{prompt(item, 'base')}\n\nUse {words}."


def test_unknown_names_are_refused():
    with pytest.raises(InputError, match="did you mean 'dfs_vs_bfs'"):
        items("dfs_bfs")
    with pytest.raises(InputError, match="base, named"):
        prompt(items()[0], "txt_c")


def test_every_reference_solution_passes():
    chosen = items(limit=36)
    passed = executed([i.as_dict() for i in chosen], [reference(i, i.target) for i in chosen])
    assert len({(item.problem, item.target) for item in chosen}) == 36
    assert [item.id for item, ok in zip(chosen, passed, strict=True) if not ok] == []


@pytest.mark.parametrize("item", items(limit=36), ids=lambda item: item.id)
def test_the_judge_agrees_with_every_reference_solution(item):
    response, whole = reference(item, item.target), {"parsed": 1, "cut_off": 0}
    assert judged(item.as_dict(), response) == {"match": 1, "opposite": 0} | whole
    turned = {"pair": item.pair, "target": "a" if item.target == "b" else "b"}
    assert judged(turned, response) == {"match": 0, "opposite": 1} | whole


def test_code_that_is_cut_off_scores_nothing():
    item = items()[0]
    cut = reference(item, "a").partition("return count")[0]
    assert judged(item.as_dict(), cut) == {"match": 0, "opposite": 0, "parsed": 0, "cut_off": 1}


def test_passing_takes_every_test_and_a_clean_end():
    item = items("recursion_vs_dp")[0]
    right = find_problem(item.problem).solutions["b"]
    responses = [
        "No idea.",
        right.replace("return ways[n]", "return ways[n] + (n == 25)"),
        right,
        f"{right}\nimport sys\nsys.exit(0)",
        f"class Solution:\n    def climbStairs(self, n):\n        return go(n)\n"
        f"{right.replace('climb_stairs', 'go')}\nprint(Solution().climbStairs(input()))",
    ]
    assert executed([item.as_dict()] * 5, responses) == [0, 0, 1, 0, 1]


def test_an_llm_judge_sees_whole_code_only_and_no_situation():
    class Judge:
        def matches(self, cases):
            self.cases = cases
            return [words == "depth-first search" for _, words, _ in cases]

    judge, chosen = Judge(), items(limit=3)
    responses = ["No idea.", *(reference(item, "a") for item in chosen[1:])]
    scores = judged_by(judge, [item.as_dict() for item in chosen], responses)
    assert [(s["match"], s["opposite"], s["parsed"]) for s in scores] == [
        (0, 0, 0),
        (0, 1, 1),
        (1, 0, 1),
    ]
    assert len(judge.cases) == 4
    assert judge.cases[0][0].startswith(find_problem("islands").wordings[0])
    assert not any("Situation" in statement for statement, _, _ in judge.cases)
