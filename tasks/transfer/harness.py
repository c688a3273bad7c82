"""GSM8K and MATH-500 as lm-eval tasks.

`python -m skillbench.tasks.transfer.harness` writes their YAML again.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from skillbench.tasks import harness
from skillbench.tasks.math import harness as math
from skillbench.tasks.protocols import PROTOCOLS, Protocol
from skillbench.tasks.suites import SUITES
from skillbench.tasks.transfer.benchmarks import BENCHMARKS, DELIMITER, SHOTS, VERSION, docs, prompt

FOLDER = harness.TASK_FOLDER / "transfer"


def load(*, benchmark: str, protocol: str, **_: object) -> Any:
    limits = {"test": SUITES["transfer"].limit(PROTOCOLS[protocol]), "train": max(SHOTS.values())}
    test, train = (
        harness.as_dataset(
            [
                doc | {"prompt": prompt(doc), "protocol": protocol}
                for doc in docs(benchmark, split)[:n]
            ]
        )
        for split, n in limits.items()
    )
    test["train"] = train["test"]
    return test


def process_results(doc: Mapping[str, Any], results: Sequence[str]) -> dict[str, int]:
    return math.process_results(doc, results)


def yaml_files() -> dict[str, str]:
    """The name and content of every file in `FOLDER`."""
    configs = [_config(name, protocol) for name in BENCHMARKS for protocol in PROTOCOLS.values()]
    return harness.render("skillbench.tasks.transfer.harness", configs, {})


def _config(benchmark: str, protocol: Protocol) -> harness.Config:
    config = harness.task_config(
        target="answer", budget=protocol.max_new_tokens, metrics=math.METRICS, version=VERSION
    )
    del config["num_fewshot"]  # a 0 there would override --num_fewshot
    return config | {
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
