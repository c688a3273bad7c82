"""SkillSet-Math as lm-eval tasks: the functions that their YAML calls, and the YAML itself.

`python -m skillbench.tasks.math.harness` writes the YAML again from the skill table.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from skillbench.tasks.math.prompts import PROMPTS, prompt
from skillbench.tasks.math.skills import ATOMIC, COMPOSITE
from skillbench.tasks.math.splits import VERSION, items
from skillbench.tasks.protocols import LITE, PAPER, PROTOCOLS, Protocol
from skillbench.tasks.scoring import score

FOLDER = Path(__file__).parent.parent / "lm_eval_tasks" / "math"
METRICS = ("acc", "acc_lenient", "boxed")


def load(*, skill: str, style: str, protocol: str, **_: object) -> Any:
    import datasets  # slow, and only lm-eval needs it

    docs = [
        item.as_dict() | {"prompt": prompt(item, style), "protocol": protocol}
        for item in items(skill, "test", limit=PROTOCOLS[protocol].items_per_skill)
    ]
    return datasets.DatasetDict(test=datasets.Dataset.from_list(docs))


def process_results(doc: Mapping[str, Any], results: Sequence[str]) -> dict[str, int]:
    result = score(results[0], doc["answer"], doc["kind"], operands=doc.get("operands"))
    return dict(zip(METRICS, map(int, (result.correct, result.lenient, result.boxed)), strict=True))


def task_name(subject: str, style: str = "base", protocol: Protocol = PAPER) -> str:
    words = ("skillset_math", subject, style, protocol.name)
    return "_".join(word for word in words if word not in ("", "base", PAPER.name))


def yaml_files() -> dict[str, str]:
    """The name and content of every file in `FOLDER`."""
    configs = [
        config
        for protocol in (PAPER, LITE)
        for style in PROMPTS
        for config in _configs(style, protocol)
    ]
    files = {f"{c.get('group', c['task'])}.yaml": _dump(c) for c in configs}
    for protocol in (PAPER, LITE):
        files[f"_{protocol.name}"] = _dump(_shared(protocol)) + "".join(
            f"{key}: !function skillbench.tasks.math.harness.{function.__name__}\n"
            for key, function in (("custom_dataset", load), ("process_results", process_results))
        )
    return files


def _shared(protocol: Protocol) -> dict[str, Any]:
    return {
        "output_type": "generate_until",
        "test_split": "test",
        "num_fewshot": 0,
        "doc_to_text": "prompt",
        "doc_to_target": "answer",
        "generation_kwargs": {
            "until": [],
            "do_sample": False,
            "max_gen_toks": protocol.max_new_tokens,
        },
        "metric_list": [
            {"metric": metric, "aggregation": "mean", "higher_is_better": True}
            for metric in METRICS
        ],
        "metadata": {"version": VERSION},
    }


def _configs(style: str, protocol: Protocol) -> Iterator[dict[str, Any]]:
    groups = (
        {"atomic": ATOMIC, "composite": COMPOSITE} if style == "base" else {"composite": COMPOSITE}
    )
    for subject, members in {"": tuple(groups), **groups}.items():
        yield {
            "group": task_name(subject, style, protocol),
            "task": [task_name(member, style, protocol) for member in members],
            "aggregate_metric_list": [
                {"metric": metric, "weight_by_size": False} for metric in METRICS
            ],
            "metadata": {"version": VERSION},
        }
    for skill in (skill for skills in groups.values() for skill in skills):
        yield {
            "include": f"_{protocol.name}",
            "task": task_name(skill, style, protocol),
            "dataset_kwargs": {"skill": skill, "style": style, "protocol": protocol.name},
        }


def _dump(config: Mapping[str, Any]) -> str:
    header = "# Written by `python -m skillbench.tasks.math.harness`.\n"
    return header + yaml.safe_dump(config, sort_keys=False)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for stale in FOLDER.iterdir():
        stale.unlink()
    for name, content in yaml_files().items():
        (FOLDER / name).write_text(content, encoding="utf-8", newline="\n")
