"""The two benchmarks' items and prompts."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from skillbench.tasks.inputs.errors import InputError, first_line, unknown
from skillbench.tasks.inputs.jsonl import read_rows
from skillbench.tasks.math import ATOMIC
from skillbench.tasks.math.prompts import LEAD
from skillbench.tasks.scoring import Kind
from skillbench.tasks.shots import shot_count
from skillbench.tasks.transfer.worked import MATH500

VERSION = 1
SHOTS = {"base": 0, "1_shot": 1, "2_shot": 2, "3_shot": 3, "4_shot": 4}
DELIMITER = "\n\n"

_TASK = (
    "Solve the problem step by step. "
    f'Your response must end with "{LEAD}N}}", where N is the final answer.'
)

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Benchmark:
    dataset: tuple[str, ...]
    """Its name on the Hub, and its configuration."""
    kind: Kind
    read: Callable[[Row], tuple[str, str, str]]
    """A row's question, working and answer."""
    train: Iterable[Row] | None = None
    """Examples, for a benchmark that comes with none."""


def _read_gsm8k(row: Row) -> tuple[str, str, str]:
    working, _, answer = row["answer"].rpartition("####")
    return row["question"], re.sub("<<.*?>>", "", working).strip(), answer.strip().replace(",", "")


BENCHMARKS = {
    "gsm8k": Benchmark(("openai/gsm8k", "main"), "number", _read_gsm8k),
    "math500": Benchmark(
        ("HuggingFaceH4/MATH-500",),
        "latex",
        lambda row: (row["problem"], row["solution"], row["answer"]),
        train=MATH500,
    ),
}


def docs(name: str, split: str = "test") -> list[dict[str, Any]]:
    """A split in its published order. Its own direction is the composition of the atomic ones."""
    if name not in BENCHMARKS:
        raise unknown("benchmark", name, BENCHMARKS)
    if split not in ("train", "test"):
        raise InputError(f"{name} has no {split} split; use train or test")
    return _docs(name, split, os.environ.get("SKILLBENCH_DATA"))


def prompt(doc: Row, style: str = "base") -> str:
    """Examples come first, in one message, as lm-eval joins them under `--num_fewshot`."""
    if style not in SHOTS and shot_count(style):
        most = max(SHOTS.values())
        raise InputError(
            f"{doc['skill']} takes at most {most} examples, and {style} asks for more; "
            f"use 1_shot to {most}_shot"
        )
    if style not in SHOTS:
        raise unknown("prompt", style, SHOTS)
    examples = docs(doc["skill"], "train")[: SHOTS[style]] if SHOTS[style] else []
    solved = [text for example in examples for text in (prompt(example), example["solution"])]
    return DELIMITER.join([*solved, f"{_TASK}\n\n{doc['question']}"])


@cache
def _docs(name: str, split: str, folder: str | None) -> list[dict[str, Any]]:
    benchmark = BENCHMARKS[name]
    try:
        problems = list(map(benchmark.read, _rows(name, split, folder)))
    except KeyError as error:
        raise InputError(f"a row of {name} has no field {error}; use the published files") from None
    return [
        {
            "id": f"{name}/{split}/{index}",
            "skill": name,
            "direction": "composed",
            "parts": list(ATOMIC),
            "split": split,
            "fact": str(index),
            "question": question,
            "answer": answer,
            "kind": benchmark.kind,
            "solution": f"{working}\n{LEAD}{answer}}}.",
        }
        for index, (question, working, answer) in enumerate(problems)
    ]


def _rows(name: str, split: str, folder: str | None) -> Iterable[Row]:
    benchmark = BENCHMARKS[name]
    if split == "train" and benchmark.train:
        return benchmark.train
    if folder:
        return (row for _, row in read_rows(Path(folder, name, f"{split}.jsonl")))
    import datasets  # slow

    try:
        return list(datasets.load_dataset(*benchmark.dataset, split=split))
    except OSError as error:
        raise InputError(
            f"cannot download {benchmark.dataset[0]} ({first_line(error)}); check the network, "
            f"or set SKILLBENCH_DATA to a folder with {name}/{split}.jsonl"
        ) from None
