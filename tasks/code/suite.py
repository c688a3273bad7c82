"""SkillSet-Code, and the exercises of its training data, as suites.

The judge and the training data are slow to import, so they wait until they are needed.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from skillbench.tasks.code import items
from skillbench.tasks.code.pairs import DIRECTIONS, Side
from skillbench.tasks.suite import Result, Scores, Suite


def _docs(pair: str, split: str, limit: int | None, _seed: int) -> list[Any]:
    if split != "test":
        return _exercise_docs(pair, split, ("a", "b"), limit)
    return [item.as_dict() for item in items.items(pair, limit=limit)]


def _exercise_docs(pair: str, split: str, sides: Sequence[Side], limit: int | None) -> list[Any]:
    from skillbench.tasks.code.exercises import exercises

    return [item.as_dict() for item in exercises(pair, split, sides, limit)]


def _prompt(doc: Any, style: str) -> str:
    """lm-eval's docs have more fields than an item."""
    return items.prompt(items.Item(**{f.name: doc[f.name] for f in fields(items.Item)}), style)


def _score(doc: Any, response: str) -> Result:
    from skillbench.tasks.code.metrics import judged

    return {"scores": judged(doc, response)}


def _execute(docs: Sequence[Any], responses: Sequence[str]) -> list[Scores]:
    from skillbench.tasks.code.metrics import executed

    return [{"passed": passed} for passed in executed(docs, responses)]


CODE = Suite(
    name="code",
    version=items.VERSION,
    skills=DIRECTIONS,
    groups={"code": DIRECTIONS},
    docs=_docs,
    prompt=_prompt,
    text_prompts=lambda pair: ("named",),
    best_prompt="named",
    score=_score,
    metric="match",
    judge="structural",
    execute=_execute,
    executed_metrics=("passed",),
    limits=dict.fromkeys(items.BUDGETS),
    budgets=items.BUDGETS,
)
EXERCISES = replace(
    CODE,
    name="exercises",
    docs=lambda pair, split, limit, _seed: _exercise_docs(pair, split, ("a",), limit),
    execute=None,
    executed_metrics=(),
    limits={},
)
SUITES = (CODE, EXERCISES)
