"""What every suite's lm-eval tasks share: their names, their settings and the writing of YAML."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from skillbench.tasks.protocols import PAPER

TASK_FOLDER = Path(__file__).parent / "lm_eval_tasks"

Config = dict[str, Any]


def as_dataset(docs: list[dict[str, Any]]) -> Any:
    import datasets  # slow, and only lm-eval needs it

    return datasets.DatasetDict(test=datasets.Dataset.from_list(docs))


def joined_name(*words: str) -> str:
    """A task's name, in which the base prompt and the paper protocol go without saying."""
    return "_".join(word for word in words if word not in ("", "base", PAPER.name))


def task_config(*, target: str, budget: int, metrics: Iterable[str], version: int) -> Config:
    return {
        "output_type": "generate_until",
        "test_split": "test",
        "num_fewshot": 0,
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
    """The name and content of each file. A function in a config must be one of `module`'s."""

    def dump(config: Config) -> str:
        text = yaml.dump(config, sort_keys=False)
        text = re.sub(r"!!python/name:\S*\.(\w+) ''", rf"!function {module}.\1", text)
        return f"# Written by `python -m {module}`.\n{text}"

    files = {f"{config.get('group', config['task'])}.yaml": config for config in configs}
    return {name: dump(config) for name, config in (files | dict(included)).items()}


def write(folder: Path, files: Mapping[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.iterdir():
        stale.unlink()
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8", newline="\n")
