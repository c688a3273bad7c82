"""The items that a run should have, made once however many entries share them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm, Items, draws, items_sha256
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import Doc, Suite, find_suite


@dataclass(frozen=True, eq=False)
class Question:
    """Hashed by identity, which makes it a cheap key for what is computed about it."""

    doc: Doc
    suite: Suite
    draw: int


def questions(run: Run) -> Mapping[str, Question]:
    return questions_of(run.info.items, run.info.items_sha256)


def check_complete(run: Run) -> None:
    """Raise unless each arm has a record for each of its items, and for no other."""
    asked, arms = questions(run), run.info.arms
    if strange := run.by_arm.keys() - arms.keys():
        raise InputError(f"it has records of the undeclared arm {min(strange)!r}; run it again")
    for name, arm in arms.items():
        records = run.by_item[name]
        wanted = asked.keys() if arm.skills is None else _covered(asked, arm)
        if missing := wanted - records.keys():
            raise InputError(f"{min(missing)} is missing under {name}; run it again")
        if len(records) > len(wanted):
            extra = min(records.keys() - wanted)
            raise InputError(f"{extra!r} is no item of the arm {name}; run it again")
        if {r.response is None for r in records.values()} - {arm.measure != "response"}:
            raise InputError(f"a record of {name} has no response, or one too many; run it again")


def _covered(asked: Mapping[str, Question], arm: Arm) -> set[str]:
    return {item for item, question in asked.items() if arm.covers(question.doc["skill"])}


@lru_cache(maxsize=64)
def questions_of(items: Items, sha256: str) -> dict[str, Question]:
    suite, parts = find_suite(items.suite), (items.skills, items.splits)
    if not all(part and len(set(part)) == len(part) for part in parts):
        raise InputError("it names no skill or split, or one twice; run it again")
    if items_sha256(docs := items.docs()) != sha256:
        raise InputError("the hash of its items is not that of the benchmark's; run it again")
    drawn = zip(docs, draws(docs), strict=True)
    return {doc["id"]: Question(doc, suite, draw) for doc, draw in drawn}
