"""SkillSet-Math as lm-eval tasks: the functions that their YAML calls, and the YAML itself.

`python -m skillbench.tasks.math.harness` writes the YAML again from the skill table.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skillbench.tasks import harness
from skillbench.tasks.math.prompts import PROMPTS, prompt
from skillbench.tasks.math.skills import ATOMIC, COMPOSITE
from skillbench.tasks.math.splits import VERSION, items
from skillbench.tasks.protocols import LITE, PAPER, PROTOCOLS, Protocol
from skillbench.tasks.suites import SUITES

FOLDER = harness.TASK_FOLDER / "math"
METRICS = ("acc", "acc_lenient", "boxed")


def load(*, skill: str, style: str, protocol: str, **_: object) -> Any:
    docs = [
        item.as_dict() | {"prompt": prompt(item, style), "protocol": protocol}
        for item in items(skill, "test", limit=PROTOCOLS[protocol].items_per_skill)
    ]
    return harness.as_dataset(docs)


def process_results(doc: Mapping[str, Any], results: Sequence[str]) -> dict[str, int]:
    scores: dict[str, int] = SUITES["math"].score(doc, results[0])["scores"]
    return scores


def task_name(subject: str, style: str = "base", protocol: Protocol = PAPER) -> str:
    return harness.joined_name("skillset_math", subject, style, protocol.name)


def yaml_files() -> dict[str, str]:
    """The name and content of every file in `FOLDER`."""
    configs = [
        config
        for protocol in (PAPER, LITE)
        for style in PROMPTS
        for config in _configs(style, protocol)
    ]
    included = {f"_{protocol.name}": _shared(protocol) for protocol in (PAPER, LITE)}
    return harness.render("skillbench.tasks.math.harness", configs, included)


def _shared(protocol: Protocol) -> harness.Config:
    return harness.task_config(
        target="answer", budget=protocol.max_new_tokens, metrics=METRICS, version=VERSION
    ) | {"custom_dataset": load, "process_results": process_results}


def _configs(style: str, protocol: Protocol) -> Iterator[harness.Config]:
    groups = (
        {"atomic": ATOMIC, "composite": COMPOSITE} if style == "base" else {"composite": COMPOSITE}
    )
    for subject, members in {"": tuple(groups), **groups}.items():
        yield harness.group_config(
            task_name(subject, style, protocol),
            [task_name(member, style, protocol) for member in members],
            metrics=METRICS,
            version=VERSION,
            by_size=False,
        )
    for skill in (skill for skills in groups.values() for skill in skills):
        yield {
            "include": f"_{protocol.name}",
            "task": task_name(skill, style, protocol),
            "dataset_kwargs": {"skill": skill, "style": style, "protocol": protocol.name},
        }


if __name__ == "__main__":
    harness.write(FOLDER, yaml_files())
