"""The scores of each sample of an lm-eval task that is not SkillBench's own."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import isclose, isfinite
from statistics import fmean
from typing import Any

from skillbench.leaderboard.runs.folder import LIKELIHOOD, UNSCALED
from skillbench.tasks.inputs.errors import InputError

logger = logging.getLogger(__name__)

Json = Mapping[str, Any]
Samples = Mapping[str, Sequence[Json]]

_PERPLEXITIES = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte")
"""For these, a sample holds its log-likelihood, alone or beside its length."""


def shared_scores(results: Json, samples: Samples) -> dict[tuple[str, int], dict[str, float]]:
    """By task and `doc_id`, the metrics that all the tasks have.

    One whose values all lie from 0 to 1 is taken for a share. Any other ends in `UNSCALED`.
    """
    by_task = {task: _columns(results, task, rows) for task, rows in samples.items()}
    every = list(dict.fromkeys(metric for columns in by_task.values() for metric in columns))
    shared = [metric for metric in every if all(metric in each for each in by_task.values())]
    if not shared:
        raise InputError("its tasks share no metric; name one task's samples file")
    if unshared := [metric for metric in every if metric not in shared]:
        logger.warning("Leaving out %s, which only some tasks have.", ", ".join(unshared))
    scores: dict[tuple[str, int], dict[str, float]] = defaultdict(dict)
    for metric in shared:
        values = {(task, n): v for task in by_task for n, v in by_task[task][metric].items()}
        is_share = all(0 <= value <= 1 for value in values.values())
        name = metric if is_share or metric == LIKELIHOOD else metric + UNSCALED
        for sample, value in values.items():
            scores[sample][name] = value
    return scores


def lower_is_better(results: Json, samples: Samples) -> list[str]:
    return sorted(
        {
            _name(metric, row["filter"])
            for task, rows in samples.items()
            for metric, higher in results["higher_is_better"][task].items()
            if higher is False and metric not in _PERPLEXITIES
            for row in rows
        }
    )


def _columns(results: Json, task: str, rows: Sequence[Json]) -> dict[str, dict[int, float]]:
    """Each metric's values by `doc_id`, if lm-eval reports their mean. BLEU and F1 are no means."""
    logged: dict[tuple[str, str], dict[int, Any]] = defaultdict(dict)
    for row in rows:
        for metric in row["metrics"]:
            logged[metric, row["filter"]][row["doc_id"]] = row[metric]
    columns, left_out = {}, []
    for (metric, filter_name), values in logged.items():
        if metric in _PERPLEXITIES:
            columns[LIKELIHOOD] = {n: v[0] if isinstance(v, list) else v for n, v in values.items()}
        elif _is_mean_of(results["results"][task].get(f"{metric},{filter_name}"), values):
            columns[_name(metric, filter_name)] = {
                number: float(value) for number, value in values.items()
            }
        else:
            left_out.append(metric)
    cause = (
        f"{task} reports {', '.join(dict.fromkeys(left_out))}, and that is no mean over its samples"
    )
    if not columns:
        raise InputError(f"{cause}; use a task with a metric such as acc")
    if left_out:
        logger.warning("%s, so it is left out.", cause)
    return columns


def _is_mean_of(reported: object, values: Mapping[int, Any]) -> bool:
    numbers: list[Any] = [reported, *values.values()]
    if not all(isinstance(number, int | float) and isfinite(number) for number in numbers):
        return False
    return isclose(numbers[0], fmean(values.values()), rel_tol=1e-6, abs_tol=1e-9)


def _name(metric: str, filter_name: str) -> str:
    """As lm-eval's results name it, where a task has filters."""
    return f"{metric},{filter_name}".removesuffix(",none")
