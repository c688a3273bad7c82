"""SkillSet-Math as lm-eval tasks: the functions that their YAML calls, and the YAML itself."""

from collections.abc import Iterator, Sequence
from typing import Any

from skillbench.tasks import harness
from skillbench.tasks.math.prompts import PROMPTS
from skillbench.tasks.math.skills import SKILLS
from skillbench.tasks.math.suite import MATH, BoxedDoc
from skillbench.tasks.protocols import PAPER, PROTOCOLS, Protocol

FOLDER = harness.TASK_FOLDER / "math"
METRICS = ("acc", "acc_lenient", "boxed")

_VARIANTS = (*((style, "test") for style in PROMPTS), ("base", "reworded"), ("base", "harder"))
"""The prompt and the split of each variant of the tasks."""


def load(*, skill: str, style: str, protocol: str, split: str = "test", **_: object) -> Any:
    return harness.as_dataset(test=harness.skill_docs(MATH, skill, split, style, protocol))


def process_results(doc: BoxedDoc, results: Sequence[str]) -> dict[str, int]:
    scores: dict[str, int] = MATH.score(doc, results[0])["scores"]
    return scores


def task_name(
    subject: str, style: str = "base", protocol: Protocol = PAPER, split: str = "test"
) -> str:
    return harness.joined_name("skillset_math", subject, style, split, protocol.name)


def yaml_files() -> dict[str, str]:
    """The name and content of every file in `FOLDER`."""
    configs = [
        config
        for protocol in PROTOCOLS.values()
        for style, split in _VARIANTS
        for config in _configs(style, protocol, split)
    ]
    included = {f"_{name}": _shared(protocol) for name, protocol in PROTOCOLS.items()}
    return harness.render("skillbench.tasks.math.harness", configs, included)


def _shared(protocol: Protocol) -> harness.Config:
    return harness.task_config(
        target="answer", budget=MATH.budget(protocol), metrics=METRICS, version=MATH.version
    ) | {"custom_dataset": load, "process_results": process_results}


def _has_task(skill: str, style: str, split: str) -> bool:
    has_items = split != "harder" or SKILLS[skill].draw_harder is not None
    return has_items and style in ("base", *MATH.text_prompts(skill))


def _configs(style: str, protocol: Protocol, split: str) -> Iterator[harness.Config]:
    groups = {
        group: skills
        for group, members in MATH.groups.items()
        if (skills := [skill for skill in members if _has_task(skill, style, split)])
    }
    for subject, members in {"": list(groups), **groups}.items():
        yield harness.group_config(
            task_name(subject, style, protocol, split),
            [task_name(member, style, protocol, split) for member in members],
            metrics=METRICS,
            version=MATH.version,
            by_size=False,
        )
    shared = {"style": style, "protocol": protocol.name, "split": split}
    for skill in (skill for skills in groups.values() for skill in skills):
        yield {
            "include": f"_{protocol.name}",
            "task": task_name(skill, style, protocol, split),
            "dataset_kwargs": {"skill": skill, **shared},
        }


if __name__ == "__main__":
    harness.write(FOLDER, yaml_files())
