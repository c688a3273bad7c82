"""What a run stores: `run.json` says what was run, and each record is one item under one arm."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat
from pydantic.dataclasses import dataclass

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import Doc, find_suite

FORMAT_VERSION = 1
DRAWS = 5
"""In a random arm, a skill's items take this many directions in turn."""


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """Lighter than a `Stored`, since a leaderboard reads millions."""

    item: str
    arm: str
    skill: str
    split: str
    fact: str
    """Items of a skill that share it are one cluster."""
    answer: str | None = None
    draw: int | None = None
    """Which of the skill's random directions it got."""
    response: str | None = None
    """An arm that measures likelihood has none."""
    tokens: int | None = None
    ending: Literal["stop", "length", "looped"] | None = None
    extracted: str | None = None
    scores: dict[str, int | FiniteFloat]

    @classmethod
    def of(cls, doc: Doc, arm: str, **result: Any) -> Self:
        about: dict[str, Any] = {
            name: doc.get(name) for name in ("skill", "split", "fact", "answer")
        }
        return cls(item=doc["id"], arm=arm, **about, **result)


class Arm(Stored):
    """One way to make a request from an item. It is data, so a stored run can be made again."""

    prompt: str = "base"
    select: str | None = None
    """`own`, `composed`, `other` (another skill's direction), an expression, or no steering."""
    flipped: bool = False
    random: bool = False
    """A random direction takes the selected one's place, length, blocks and positions."""
    settings: dict[str, Any] = {}
    """`alpha`, `scale`, `layers` and `positions`. Those left out follow the direction file."""
    checkpoint: str | None = None
    """Which of the run's checkpoints steers, in place of its direction set."""
    measure: Literal["response", "likelihood"] = "response"
    skills: tuple[str, ...] | None = None
    """The skills that it applies to, if not all."""

    def covers(self, skill: str) -> bool:
        return self.skills is None or skill in self.skills


class Items(Stored):
    """A choice of a suite's items."""

    suite: str
    version: int
    skills: tuple[str, ...]
    splits: tuple[str, ...] = ("test",)
    limit: int | None = Field(default=None, ge=1)
    """For each skill and split."""
    seed: int = 0

    @classmethod
    def of(cls, suite: str, skills: Sequence[str], **choice: Any) -> Self:
        return cls(suite=suite, version=find_suite(suite).version, skills=tuple(skills), **choice)

    def docs(self) -> list[Doc]:
        suite = find_suite(self.suite)
        if self.version != suite.version:
            raise InputError(
                f"these are version {self.version} of the {self.suite} tasks, and this SkillBench "
                f"has version {suite.version}; run them again"
            )
        return [
            doc
            for skill in self.skills
            for split in self.splits
            for doc in suite.docs(skill, split, self.limit, self.seed)
        ]


def draws(docs: Sequence[Doc]) -> list[int]:
    """Which random direction each item gets. The turns start afresh in each skill and split."""
    turns: dict[tuple[str, str], cycle[int]] = defaultdict(lambda: cycle(range(DRAWS)))
    return [next(turns[doc["skill"], doc["split"]]) for doc in docs]


def items_sha256(docs: Sequence[Doc]) -> str:
    content = sorted((doc["id"], doc["question"], doc.get("answer")) for doc in docs)
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


class Setup(Stored):
    """Beside the items, all that two runs must agree on for their scores to be compared."""

    model: str
    revision: str | None = None
    dtype: str
    protocol: str
    thinking: bool | None = None
    system_prompt: str | None = None
    prompt_format: str
    """`plain`, or `chat` and the hash of the template."""
    judge: str | None = None


class Source(Stored):
    """The direction set that a run used."""

    sha256: str
    method: str | None = None
    split: str | None = None
    """That of its training data."""
    tuned_on: str | None = None


class Versioned(Stored):
    format_version: int = Field(default=FORMAT_VERSION, ge=1)


class RunInfo(Versioned):
    study: str
    setup: Setup
    items: Items
    items_sha256: str
    arms: dict[str, Arm]
    size: int
    """How many records the finished run has."""
    directions: Source | None = None
    checkpoints: dict[str, Source] = {}
    steering: dict[str, Any] = {}
    """For each steered arm, the settings that it resolved to."""
    notes: dict[str, Any] = {}
    """What the study's report needs beside the records."""
    weights: str | None = None
    """Tells apart two models that were saved under one name."""
    packages: dict[str, str] = {}
    hardware: str | None = None
    command: str | None = None


def first_difference(ours: Any, theirs: Any, name: str = "") -> str | None:
    """The first field in which two nested dictionaries differ, with both values."""
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return None if ours == theirs else f"{name} is {ours!r:.70} against {theirs!r:.70}"
    for key in {**ours, **theirs}:
        if found := first_difference(ours.get(key), theirs.get(key), f"{name}.{key}".lstrip(".")):
            return found
    return None


def incomparable(ours: RunInfo, theirs: RunInfo) -> str | None:
    """Why the scores of two runs cannot be compared, or `None` if they can."""
    fields: Any = {"setup": True, "items": {"suite", "version"}, "items_sha256": True}
    return first_difference(ours.model_dump(include=fields), theirs.model_dump(include=fields))
