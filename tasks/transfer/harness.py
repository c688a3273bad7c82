"""GSM8K and MATH-500 as lm-eval tasks: the functions that their YAML calls, and the YAML itself."""

from collections.abc import Sequence
from typing import Any

from skillbench.tasks import harness
from skillbench.tasks.math import harness as math
from skillbench.tasks.math.suite import BoxedDoc
from skillbench.tasks.protocols import PROTOCOLS, Protocol
from skillbench.tasks.transfer.benchmarks import DELIMITER, SHOTS
from skillbench.tasks.transfer.suite import TRANSFER

FOLDER = harness.TASK_FOLDER / "transfer"


def load(*, benchmark: str, protocol: str, **_: object) -> Any:
    examples = TRANSFER.docs(benchmark, "train", max(SHOTS.values()), 0)
    return harness.as_dataset(
        test=harness.skill_docs(TRANSFER, benchmark, "test", "base", protocol),
        train=harness.task_docs(TRANSFER, examples, "base", protocol),
    )


def process_results(doc: BoxedDoc, results: Sequence[str]) -> dict[str, int]:
    return math.process_results(doc, results)


def yaml_files() -> dict[str, str]:
    """The name and content of every file in `FOLDER`."""
    configs = [_config(name, each) for name in TRANSFER.skills for each in PROTOCOLS.values()]
    return harness.render("skillbench.tasks.transfer.harness", configs, {})


def _config(benchmark: str, protocol: Protocol) -> harness.Config:
    return harness.task_config(
        target="answer",
        budget=TRANSFER.budget(protocol),
        metrics=math.METRICS,
        version=TRANSFER.version,
    ) | {
        "task": harness.joined_name("skillset", benchmark, protocol.name),
        "custom_dataset": load,
        "dataset_kwargs": {"benchmark": benchmark, "protocol": protocol.name},
        "process_results": process_results,
        "fewshot_split": "train",
        "fewshot_config": {"sampler": "first_n", "doc_to_target": "solution"},
        "target_delimiter": DELIMITER,
        "fewshot_delimiter": DELIMITER,
    }


if __name__ == "__main__":
    harness.write(FOLDER, yaml_files())
