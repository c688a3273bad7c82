"""What every suite's lm-eval tasks share: their names, their docs and the writing of YAML."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from skillbench.tasks.inputs.files import write_whole
from skillbench.tasks.protocols import PAPER, PROTOCOLS
from skillbench.tasks.suite import Doc, Suite

PREFIX = "skillset_"
"""Starts the name of every task and group."""
TASK_FOLDER = Path(__file__).parent / "lm_eval_tasks"
"""`lm_eval_yaml.write_tasks` fills it."""

Config = dict[str, Any]


def task_docs(suite: Suite, docs: Iterable[Doc], style: str, protocol: str) -> list[dict[str, Any]]:
    """The docs, each with what a model or a reader of lm-eval's samples needs to know of it.

    `position` counts within a skill, and decides which random control an item gets.
    """
    positions: dict[str, count[int]] = defaultdict(count)
    shared = {"suite": suite.name, "protocol": protocol}
    return [
        {**doc, "prompt": suite.prompt(doc, style), "position": next(positions[doc["skill"]])}
        | shared
        for doc in docs
    ]


def skill_docs(
    suite: Suite, skill: str, split: str, style: str, protocol: str
) -> list[dict[str, Any]]:
    """`task_docs` of as many items of one skill as the protocol takes."""
    docs = suite.docs(skill, split, suite.limit(PROTOCOLS[protocol]), 0)
    return task_docs(suite, docs, style, protocol)


def as_dataset(**splits: list[dict[str, Any]]) -> Any:
    import datasets  # slow, and only lm-eval needs it

    return datasets.DatasetDict(
        {split: datasets.Dataset.from_list(docs) for split, docs in splits.items()}
    )


def joined_name(*words: str) -> str:
    """A task's name, in which the base prompt, the test split and `paper` go without saying."""
    return "_".join(word for word in words if word not in ("", "base", "test", PAPER.name))


def task_config(*, target: str, budget: int, metrics: Iterable[str], version: int) -> Config:
    return {
        "class": "!function skillbench.harness_plugins.task.SkillSetTask",
        "output_type": "generate_until",
        "test_split": "test",
        "doc_to_text": "prompt",
        "doc_to_target": target,
        "generation_kwargs": {"until": [], "do_sample": False, "max_gen_toks": budget},
        "metric_list": [
            {"metric": metric, "aggregation": "mean", "higher_is_better": True}
            for metric in metrics
        ],
        "metadata": {"version": version},
    }


def group_config(
    name: str, members: Sequence[str], *, metrics: Iterable[str], version: int, by_size: bool
) -> Config:
    return {
        "group": name,
        "task": list(members),
        "aggregate_metric_list": [
            {"metric": metric, "weight_by_size": by_size} for metric in metrics
        ],
        "metadata": {"version": version},
    }


def render(
    module: str, configs: Iterable[Config], included: Mapping[str, Config]
) -> dict[str, str]:
    """The name and content of each file. A function in a config must be one of `module`'s.

    Values are written as JSON, which is YAML too and is quick enough for every start-up.
    """
    encoder = json.JSONEncoder(default=lambda function: f"!function {module}.{function.__name__}")

    def dump(config: Config) -> str:
        text = "".join(f"{key}: {encoder.encode(value)}\n" for key, value in config.items())
        return f"# Written by `python -m {module}`.\n" + re.sub(r'"(!function \S+?)"', r"\1", text)

    files = {f"{config.get('group', config['task'])}.yaml": config for config in configs}
    return {name: dump(config) for name, config in (files | dict(included)).items()}


def write(folder: Path, files: Mapping[str, str]) -> None:
    """Make the folder hold these files. Several processes may do so at once.

    A folder that is up to date is only read, so an installed package may be read-only.
    """
    present = {path.name for path in folder.glob("[!.]*")}  # not another's half-written files
    for name in present - files.keys():
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        if name not in present or (folder / name).read_bytes() != content.encode():
            write_whole(folder / name, content.encode())
