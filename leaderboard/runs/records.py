"""What a run stores: `run.json` says what was run, and each record is one item under one arm."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, field_serializer
from pydantic.dataclasses import dataclass

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import Doc, Suite, find_suite

FORMAT_VERSION = 2
"""The newest that can be read. A run is written as version 1 unless that would be misread."""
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
    """An arm that measures likelihood or drift has none."""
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
    """`own`, `composed`, an expression, or no steering. `other` is that control's version 1."""
    flipped: bool = False
    random: bool = False
    """A random direction takes the selected one's place, length, blocks and positions."""
    settings: dict[str, Any] = {}
    """The steering settings that were given. Those left out follow the direction file."""
    checkpoint: str | None = None
    """Which of the run's checkpoints steers, in place of its direction set."""
    measure: Literal["response", "likelihood", "drift"] = "response"
    skills: tuple[str, ...] | None = None
    """The skills that it applies to, if not all."""
    other: bool | None = None
    """Another skill's direction takes the selected one's place, length, blocks and positions."""
    control_version: Literal[2] | None = None
    """Which definition `random` or `other` follows. Without it, version 1. See `controls.py`."""
    prompts: dict[str, str] | None = None
    """The style that validation chose for each skill, where `prompt` is `best`."""
    user_prompt: str | None = None
    """A template with `{question}` or `{prompt}` in it, or else a system prompt."""
    external: str | None = None
    """What changes the model in place of a direction: `lora` or `context manager`."""

    def covers(self, skill: str) -> bool:
        return self.skills is None or skill in self.skills

    def style(self, skill: str) -> str:
        return (self.prompts or {}).get(skill, self.prompt)

    @property
    def steers(self) -> bool:
        return bool(self.select or self.external)

    @property
    def is_control(self) -> bool:
        """Whether it steers with something else than the direction under test."""
        return bool(self.random or self.flipped or self.other or self.select == "other")

    @property
    def format_version(self) -> int:
        """A reader of version 1 drops the fields that it does not know, and so misreads these."""
        newer = (self.other, self.control_version, self.prompts, self.user_prompt, self.external)
        return 2 if any(newer) or self.measure == "drift" or "operation" in self.settings else 1


class Items(Stored):
    """A choice of a suite's items."""

    suite: str
    version: int
    skills: tuple[str, ...]
    splits: tuple[str, ...] = ("test",)
    limit: int | None = Field(default=None, ge=1)
    """For each skill and split."""
    seed: int = 0
    source: str | None = None
    """The file or the package that the suite came from, unless it is built in."""
    metric: str | None = None
    """Such a suite's headline, so that its run can be reported where the suite is missing."""

    @classmethod
    def of(cls, suite: str | Suite, skills: Sequence[str], **choice: Any) -> Self:
        suite = find_suite(suite) if isinstance(suite, str) else suite
        if suite.source:
            choice |= {"source": suite.source, "metric": suite.metric}
        return cls(suite=suite.name, version=suite.version, skills=tuple(skills), **choice)

    @property
    def headline(self) -> str:
        return self.metric or find_suite(self.suite).metric

    def docs(self, suite: Suite | None = None) -> list[Doc]:
        """A suite that was read from a user's file cannot be found by name, and has to be given."""
        suite = suite or find_suite(self.suite)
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
    """The split on which the directions were trained."""
    tuned_on: str | None = None
    trained_composites: tuple[str, ...] | None = None
    """The composite skills that the directions' mixes were trained to solve."""


class Versioned(Stored):
    format_version: int = Field(default=1, ge=1)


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
    parts: tuple[str, ...] | None = None
    """Runs on other items that belong to this one. Each is in a subfolder of that name."""
    prompt_tokens: dict[str, float] | None = None
    """The mean length of each arm's prompts."""
    residual_shares: dict[str, float] | None = None
    """Each steered arm's mean push, as a share of the residual norm, where that is known."""
    content_sha256: str | None = None
    """A hash of all that was read from a user's file or another package, examples included."""

    def operations(self, arm: str) -> set[str]:
        """Those of a steered arm, whose directions may each have their own."""
        resolved = self.steering.get(arm) or self.arms[arm].settings
        try:
            each = resolved.get("per_direction", {arm: resolved}).values()
            return {str(settings.get("operation", "add")) for settings in each}
        except AttributeError:
            raise InputError(
                f"the settings that {arm} resolved to are damaged; run it again"
            ) from None

    @field_serializer("format_version")
    def _lowest_version(self, _: int) -> int:
        operation = '"operation"' in json.dumps(self.steering)
        arms = (arm.format_version for arm in self.arms.values())
        return max(2 if operation or self.items.source else 1, *arms, 1)


def weights_differ(ours: str | None, theirs: str | None) -> bool:
    """Only fingerprints of one version can be compared. Version 1 has no prefix such as `2:`."""
    if not (ours and theirs) or ours.rpartition(":")[0] != theirs.rpartition(":")[0]:
        return False
    return ours != theirs


def first_difference(ours: Any, theirs: Any, name: str = "") -> str | None:
    """The first field in which two nested dictionaries differ, with both values."""
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return None if ours == theirs else f"{name} is {ours!r:.70} against {theirs!r:.70}"
    for key in {**ours, **theirs}:
        field = f"{name}.{key}".lstrip(".")
        if difference := first_difference(ours.get(key), theirs.get(key), field):
            return difference
    return None


def incomparable(ours: RunInfo, theirs: RunInfo) -> str | None:
    """Why the scores of two runs cannot be compared, or `None` if they can."""
    fields: Any = {"setup": True, "items": {"suite", "version"}, "items_sha256": True}
    return first_difference(ours.model_dump(include=fields), theirs.model_dump(include=fields))
