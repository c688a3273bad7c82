"""The metrics of SkillSet-Code, on an item's dict and a model's whole response.

Code that is missing, cut off or unparsable is neither judged nor run, and scores 0.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from skillbench.tasks.code.items import CodeDoc
from skillbench.tasks.code.judge import approach
from skillbench.tasks.code.pairs import Side, find_pair
from skillbench.tasks.code.problems import find_problem, problems_by_name
from skillbench.tasks.code.responses import Code, find_code
from skillbench.tasks.code.sandbox import Job, Outcome, run_all
from skillbench.tasks.inputs.errors import InputError

if TYPE_CHECKING:
    from skillbench.tasks.code.llm_judge import LlmJudge

METRICS = ("match", "opposite", "parsed", "cut_off")
_TARGET_FIRST: dict[str, tuple[Side, Side]] = {"a": ("a", "b"), "b": ("b", "a")}


def judged(doc: CodeDoc, response: str) -> dict[str, int]:
    """`METRICS` by the structural judge. It reads `pair`, `target` and, if present, `entry`."""
    code = find_code(response, doc.get("entry"))
    taken = (
        approach(code.text, doc["pair"], called=code.called) if code.state == "ok" else "neither"
    )
    return _metrics(code, *(taken == side for side in _TARGET_FIRST[doc["target"]]))


def judged_by(
    judge: "LlmJudge", docs: Sequence[CodeDoc], responses: Sequence[str]
) -> list[dict[str, int]]:
    """`METRICS` by a language model, which is asked about each side and may say yes to both.

    It sees the `question` without its situation, which would hint at the answer.
    """
    codes = _codes(docs, responses)
    cases = [
        (_statement(doc), find_pair(doc["pair"]).approach(side), code.text)
        for doc, code in zip(docs, codes, strict=True)
        if code.state == "ok"
        for side in _TARGET_FIRST[doc["target"]]
    ]
    said = iter(judge.matches(cases))
    return [_metrics(c, next(said), next(said)) if c.state == "ok" else _metrics(c) for c in codes]


def executed(docs: Sequence[CodeDoc], responses: Sequence[str]) -> list[int]:
    """`passed` for each response: its code ran in the sandbox and got every test right."""
    if untested := [doc["problem"] for doc in docs if doc["problem"] not in problems_by_name()]:
        raise InputError(f"the problem {untested[0]} has no tests to run; leave --execute out")
    problems = [find_problem(doc["problem"]) for doc in docs]
    jobs = {
        index: Job(code.text, problems[index].entry, problems[index].calls)
        for index, code in enumerate(_codes(docs, responses))
        if code.state == "ok"
    }
    outcomes = dict(zip(jobs, run_all(jobs.values()), strict=True))
    return [int(outcomes.get(i) == Outcome(problem.expected)) for i, problem in enumerate(problems)]


def solved_as_asked(scores: Mapping[str, float]) -> float:
    """1 if the code takes the favoured approach and passes its tests."""
    return scores["match"] * scores["passed"]


def _codes(docs: Sequence[CodeDoc], responses: Sequence[str]) -> list[Code]:
    return [find_code(text, doc.get("entry")) for doc, text in zip(docs, responses, strict=True)]


def _statement(doc: CodeDoc) -> str:
    return doc["question"].removeprefix("Problem: ").partition("\n\nSituation: ")[0]


def _metrics(code: Code, match: bool = False, opposite: bool = False) -> dict[str, int]:
    values = (match, opposite, code.state == "ok", code.state == "cut_off")
    return dict(zip(METRICS, map(int, values), strict=True))
