"""SkillSet-Code as lm-eval tasks: the functions that their YAML calls, and the YAML itself.

`python -m skillbench.tasks.code.harness` writes the YAML again.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from skillbench.tasks import harness
from skillbench.tasks.code.items import BUDGETS, VERSION, CodeDoc, items, prompt
from skillbench.tasks.code.metrics import METRICS, executed, judged, judged_by
from skillbench.tasks.code.problems import CATEGORIES
from skillbench.tasks.inputs.errors import InputError, unknown

FOLDER = harness.TASK_FOLDER / "code"
JUDGES = ("structural", "llm")

_STYLES = {"": "base", "exec": "base", "named": "named"}
"""The prompt of each variant of the task."""


class Scored(str):
    """A response with its scores.

    Only a filter sees a whole task at once, as concurrent judging and running need, and what a
    filter returns is logged as the response.
    """

    scores: dict[str, int]


def load(
    *,
    category: str,
    style: str,
    protocol: str,
    judge: str = "structural",
    judge_model: str | None = None,
    **_: object,
) -> Any:
    """`judge` and `judge_model` come from `--metadata`, and reach the filter inside the docs."""
    shared = {"protocol": protocol, "judge": _judge_name(judge, judge_model)}
    return harness.as_dataset(
        [
            item.as_dict() | {"prompt": prompt(item, style)} | shared
            for item in items()
            if item.category == category
        ]
    )


def judge_all(responses: Sequence[Sequence[str]], docs: Sequence[Any]) -> list[Scored]:
    scored = [Scored(repeats[0]) for repeats in responses]
    if model := docs[0]["judge"].partition(":")[2]:
        from skillbench.tasks.code.llm_judge import LlmJudge  # imports openai

        verdicts = judged_by(LlmJudge(model), docs, scored)
    else:
        verdicts = list(map(judged, docs, scored))
    for response, scores in zip(scored, verdicts, strict=True):
        response.scores = scores
    return scored


def judge_and_run_all(responses: Sequence[Sequence[str]], docs: Sequence[Any]) -> list[Scored]:
    scored = judge_all(responses, docs)
    for response, passed in zip(scored, executed(docs, scored), strict=True):
        response.scores["passed"] = passed
    return scored


def process_results(_doc: CodeDoc, results: Sequence[Scored]) -> dict[str, int]:
    return results[0].scores


def yaml_files() -> dict[str, str]:
    """The name and content of every file in `FOLDER`."""
    variants = [(variant, protocol) for variant in _STYLES for protocol in BUDGETS]
    return harness.render(
        "skillbench.tasks.code.harness",
        (config for variant in variants for config in _configs(*variant)),
        {f"_{harness.joined_name('code', *variant)}": _shared(*variant) for variant in variants},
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


def _metrics(variant: str) -> tuple[str, ...]:
    return (*METRICS, "passed") if variant == "exec" else METRICS


def _shared(variant: str, protocol: str) -> harness.Config:
    config = harness.task_config(
        target="target", budget=BUDGETS[protocol], metrics=_metrics(variant), version=VERSION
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


def _configs(variant: str, protocol: str) -> Iterator[harness.Config]:
    tasks = {c: harness.joined_name("skillset_code", c, variant, protocol) for c in CATEGORIES}
    yield harness.group_config(
        harness.joined_name("skillset_code", variant, protocol),
        list(tasks.values()),
        metrics=_metrics(variant),
        version=VERSION,
        by_size=True,
    )
    for category, task in tasks.items():
        yield {
            "include": f"_{harness.joined_name('code', variant, protocol)}",
            "task": task,
            "dataset_kwargs": {
                "category": category,
                "style": _STYLES[variant],
                "protocol": protocol,
            },
        }


if __name__ == "__main__":
    harness.write(FOLDER, yaml_files())
