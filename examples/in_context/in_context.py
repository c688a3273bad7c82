"""An in-context vector: what a few solved examples do to a model's state, without the examples."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from skillbench import DirectionSet, Engine, Settings, extract
from torch import Tensor

SHOTS = 3
SETTINGS = Settings(alpha=1, scale="raw", layers=22)  # chosen on validation, for SmolLM2-135M


def paired_median(positive: Tensor, negative: Tensor, seed: int) -> Tensor:
    """The registered method. It takes two of `[texts, blocks, width]`, whose rows are pairs."""
    return (positive - negative).median(dim=0).values


def directions(engine: Engine, items: list[dict]) -> DirectionSet:
    """Each question after the first few is asked twice: after those, solved, and on its own."""
    skill = items[0]["skill"]
    solved = [turn for item in items[:SHOTS] for turn in _exchange(item["prompt"], item["reply"])]
    rows = [
        {"label": label, "split": "train", "messages": before + _up_to_the_answer(item)}
        for label, before in ((skill, solved), ("alone", []))
        for item in items[SHOTS:]
    ]
    with TemporaryDirectory() as folder:
        data = Path(folder, "pairs.jsonl")
        data.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return extract(engine, "paired_median", data=data, skills=[skill], recommended=SETTINGS)


def _up_to_the_answer(item: dict) -> list[dict]:
    return _exchange(item["prompt"], item["reply"].partition("{")[0] + "{")


def _exchange(prompt: str, reply: str) -> list[dict]:
    return [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
