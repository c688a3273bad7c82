"""`skillbench judge`."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

from skillbench.tasks.code.pairs import Approach, Pair, find_pair
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.inputs.jsonl import map_rows, text_field

if TYPE_CHECKING:
    from skillbench.tasks.code.llm_judge import LlmJudge
    from skillbench.tasks.code.responses import Code

JUDGES = ("structural", "llm")

Judge = Annotated[str, Option(help="structural reads the syntax tree. llm asks a language model.")]
_MODEL = "The llm judge's model.  [default: gpt-6-luna]"
JudgeModel = Annotated[str | None, Option(help=_MODEL)]
BaseUrl = Annotated[
    str | None,
    Option(
        metavar="URL", help="An OpenAI-compatible server.  [default: OPENAI_BASE_URL, or OpenAI]"
    ),
]
Workers = Annotated[int, Option(min=1, max=256, help="The most calls to the server at once.")]


class _Case(NamedTuple):
    row: dict[str, Any]
    pair: Pair
    problem: str
    code: "Code"


def judge(
    file: Annotated[Path, Argument(help="JSON Lines with code (fenced or bare) and pair.")],
    judge: Judge = "structural",
    judge_model: Annotated[str | None, Option("--judge-model", "--model", help=_MODEL)] = None,
    base_url: BaseUrl = None,
    workers: Workers = 8,
) -> None:
    """Say which approach of its pair each piece of code takes. No code is run.

    Prints the same rows plus approach (a, b or neither) and code_state (ok, missing, cut_off,
    unparsable or too_long). The llm judge also reads a row's problem, if it has one.
    """
    llm = llm_judge(judge, judge_model, base_url, workers)
    cases = map_rows(file, _case)
    whole = [case for case in cases if case.code.state == "ok"]
    verdicts = iter(_by_llm(whole, llm) if llm else _by_tree(whole))
    counts = Counter(dict.fromkeys(("a", "b", "neither"), 0))
    for case in cases:
        state = case.code.state
        approach = next(verdicts) if state == "ok" else "neither"
        counts[approach if state == "ok" else state.replace("_", " ")] += 1
        print(json.dumps(case.row | {"approach": approach, "code_state": state}))
    print(", ".join(f"{name}: {count}" for name, count in counts.items()), file=sys.stderr)


def llm_judge(
    judge: str, model: str | None, base_url: str | None, workers: int
) -> "LlmJudge | None":
    """The one that the options ask for, or `None` for the structural judge."""
    if judge not in JUDGES:
        raise unknown("judge", judge, JUDGES)
    if judge != "llm":
        if model or base_url:
            raise InputError("--judge-model and --base-url are for the llm judge; add --judge llm")
        return None
    from skillbench.tasks.code.llm_judge import LlmJudge

    llm = LlmJudge(model or LlmJudge.model, base_url, workers=workers)
    llm.check()
    return llm


def _case(row: dict[str, Any]) -> _Case:
    from skillbench.tasks.code.responses import find_code

    response, pair = (text_field(row, field, "code and pair") for field in ("code", "pair"))
    problem = str(row.get("problem") or "")
    return _Case(row, find_pair(pair.strip()), problem, find_code(response))


def _by_tree(cases: Sequence[_Case]) -> list[Approach]:
    from skillbench.tasks.code.judge import approach

    return [approach(case.code.text, case.pair.name, called=case.code.called) for case in cases]


def _by_llm(cases: Sequence[_Case], llm: "LlmJudge") -> list[Approach]:
    """It is asked about each side. Yes to both is as undecided as no to both."""
    answers = llm.matches(
        [
            (case.problem, side, case.code.text)
            for case in cases
            for side in (case.pair.a, case.pair.b)
        ]
    )
    both = zip(answers[::2], answers[1::2], strict=True)
    return ["neither" if a == b else "a" if a else "b" for a, b in both]
