"""SkillSet-Code as lm-eval tasks: the functions that their YAML calls, and the YAML itself.

The published items have a task for each category, and the wide ones a task for each direction.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from skillbench.tasks import harness
from skillbench.tasks.code.items import BUDGETS, CodeDoc, items
from skillbench.tasks.code.metrics import METRICS, executed, judged, judged_by, solved_as_asked
from skillbench.tasks.code.problems import CATEGORIES
from skillbench.tasks.code.suite import CODE, SOLVED, WIDE
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.suite import Scores, Suite

FOLDER = harness.TASK_FOLDER / "code"
JUDGES = ("structural", "llm")

_STYLES = {"": "base", "exec": "base", "named": "named"}
"""The prompt of each variant of the task."""


class Scored(str):
    """A response with its scores.

    Only a filter sees a whole task at once, as concurrent judging and running need, and what a
    filter returns is logged as the response.
    """

    scores: Scores


def load(
    *,
    style: str,
    protocol: str,
    category: str | None = None,
    skill: str | None = None,
    judge: str = "structural",
    judge_model: str | None = None,
    **_: object,
) -> Any:
    """The published items of a `category`, or the wide items of a `skill`.

    `judge` and `judge_model` come from `--metadata`, and reach the filter inside the docs.
    """
    chosen = {"judge": _judge_name(judge, judge_model)}
    if category:
        published = harness.task_docs(CODE, [item.as_dict() for item in items()], style, protocol)
        docs = [doc for doc in published if doc["category"] == category]
    else:
        docs = harness.skill_docs(WIDE, str(skill), "test", style, protocol)
    return harness.as_dataset(test=[doc | chosen for doc in docs])


def judge_all(responses: Sequence[Sequence[str]], docs: Sequence[Any]) -> list[Scored]:
    scored = [Scored(repeats[0]) for repeats in responses]
    if model := docs[0]["judge"].partition(":")[2]:
        from skillbench.tasks.code.llm_judge import LlmJudge  # imports openai

        verdicts = judged_by(LlmJudge(model), docs, scored)
    else:
        verdicts = list(map(judged, docs, scored))
    for response, scores in zip(scored, verdicts, strict=True):
        response.scores = dict(scores)
    return scored


def judge_and_run_all(responses: Sequence[Sequence[str]], docs: Sequence[Any]) -> list[Scored]:
    scored = judge_all(responses, docs)
    for doc, response, passed in zip(docs, scored, executed(docs, scored), strict=True):
        response.scores["passed"] = passed
        if doc["suite"] == WIDE.name:
            response.scores[SOLVED] = solved_as_asked(response.scores)
    return scored


def process_results(_doc: CodeDoc, results: Sequence[Scored]) -> Scores:
    return results[0].scores


def yaml_files() -> dict[str, str]:
    """The name and content of every file in `FOLDER`."""
    variants = list(product((CODE, WIDE), _STYLES, BUDGETS))
    return harness.render(
        "skillbench.tasks.code.harness",
        (config for variant in variants for config in _configs(*variant)),
        {f"_{_name(*variant)}": _shared(*variant) for variant in variants},
    )


def _judge_name(judge: str, model: str | None) -> str:
    if judge not in JUDGES:
        raise unknown("judge", str(judge), JUDGES)
    if judge == "structural":
        if model:
            raise InputError('judge_model is for the llm judge; add "judge": "llm" to --metadata')
        return judge
    from skillbench.tasks.code.llm_judge import LlmJudge

    llm = LlmJudge(model or LlmJudge.model)
    llm.matches([])  # asks nothing, but finds a missing key before the model generates
    return llm.name


def _name(suite: Suite, *words: str) -> str:
    return harness.joined_name(*suite.name.split("-"), *words)


def _metrics(suite: Suite, variant: str) -> tuple[str, ...]:
    return (*METRICS, *suite.executed_metrics) if variant == "exec" else METRICS


def _shared(suite: Suite, variant: str, protocol: str) -> harness.Config:
    config = harness.task_config(
        target="target",
        budget=BUDGETS[protocol],
        metrics=_metrics(suite, variant),
        version=suite.version,
    )
    for metric in config["metric_list"]:
        metric["higher_is_better"] = metric["metric"] not in ("opposite", "cut_off")
    score = judge_and_run_all if variant == "exec" else judge_all
    return config | {
        "unsafe_code": variant == "exec",
        "custom_dataset": load,
        "filter_list": [{"name": "none", "filter": [{"function": "custom", "filter_fn": score}]}],
        "process_results": process_results,
    }


def _configs(suite: Suite, variant: str, protocol: str) -> Iterator[harness.Config]:
    field, parts = ("category", CATEGORIES) if suite is CODE else ("skill", suite.skills)
    tasks = {part: harness.PREFIX + _name(suite, part, variant, protocol) for part in parts}
    yield harness.group_config(
        harness.PREFIX + _name(suite, variant, protocol),
        list(tasks.values()),
        metrics=_metrics(suite, variant),
        version=suite.version,
        by_size=True,
    )
    for part, task in tasks.items():
        yield {
            "include": f"_{_name(suite, variant, protocol)}",
            "task": task,
            "dataset_kwargs": {field: part, "style": _STYLES[variant], "protocol": protocol},
        }


if __name__ == "__main__":
    harness.write(FOLDER, yaml_files())
