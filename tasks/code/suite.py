"""SkillSet-Code as suites: the published items, the wide ones, and the training data's exercises.

The judge and the training data are slow to import, so they wait until they are needed.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from skillbench.tasks.code import items
from skillbench.tasks.code.items import CodeDoc, Item
from skillbench.tasks.code.pairs import DIRECTIONS, Side
from skillbench.tasks.code.problems import WIDE_SPLITS
from skillbench.tasks.suite import Result, Scores, Suite

SOLVED = "solved_as_asked"


def _published_docs(pair: str, split: str, limit: int | None, _seed: int) -> list[CodeDoc]:
    if split != "test":
        return _exercise_docs(pair, split, ("a", "b"), limit)
    return [item.as_dict() for item in items.items(pair, limit=limit)]


def _wide_docs(pair: str, split: str, limit: int | None, _seed: int) -> list[CodeDoc]:
    return [item.as_dict() for item in items.wide_items(pair, split, limit=limit)]


def _exercise_docs(
    pair: str, split: str, sides: Sequence[Side], limit: int | None
) -> list[CodeDoc]:
    from skillbench.tasks.code.exercises import exercises

    return [item.as_dict() for item in exercises(pair, split, sides, limit)]


def _prompt(doc: CodeDoc, style: str) -> str:
    """lm-eval's docs have more fields than an item, and those are left out."""
    given: dict[str, Any] = dict(doc)
    return items.prompt(Item(**{field.name: given[field.name] for field in fields(Item)}), style)


def _score(doc: CodeDoc, response: str) -> Result:
    from skillbench.tasks.code.metrics import judged

    return {"scores": judged(doc, response)}


def _passed(docs: Sequence[CodeDoc], responses: Sequence[str]) -> list[Scores]:
    from skillbench.tasks.code.metrics import executed

    return [{"passed": passed} for passed in executed(docs, responses)]


def _passed_and_solved(docs: Sequence[CodeDoc], responses: Sequence[str]) -> list[Scores]:
    from skillbench.tasks.code.metrics import judged, solved_as_asked

    return [
        scores | {SOLVED: solved_as_asked({**judged(doc, response), **scores})}
        for doc, response, scores in zip(docs, responses, _passed(docs, responses), strict=True)
    ]


CODE = Suite[CodeDoc](
    name="code",
    version=items.VERSION,
    skills=DIRECTIONS,
    groups={"code": DIRECTIONS},
    docs=_published_docs,
    prompt=_prompt,
    text_prompts=lambda pair: ("named",),
    best_prompt="named",
    score=_score,
    metric="match",
    judge="structural",
    execute=_passed,
    executed_metrics=("passed",),
    limits=dict.fromkeys(items.BUDGETS),  # both protocols take every item
    budgets=items.BUDGETS,
)
WIDE = replace(
    CODE,
    name="code-wide",
    version=items.WIDE_VERSION,
    splits=WIDE_SPLITS,
    docs=_wide_docs,
    metric=SOLVED,
    execute=_passed_and_solved,
    executed_metrics=("passed", SOLVED),
)
EXERCISES = replace(
    CODE,
    name="exercises",
    docs=lambda pair, split, limit, _seed: _exercise_docs(pair, split, ("a",), limit),
    execute=None,
    executed_metrics=(),
    limits={},
)
SUITES = (CODE, WIDE, EXERCISES)
