"""Signs that an entry did not run on the same model as the marked entries beside it.

A flag refuses nothing: other hardware can change a response, and a rerun settles the matter.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any
from zlib import crc32

from skillbench.leaderboard.entries.entry import Entry
from skillbench.leaderboard.entries.items import questions
from skillbench.leaderboard.entries.neighbours import Neighbours
from skillbench.leaderboard.runs.records import Stored


class Footprint(Stored):
    """What honest entries agree on. Each value is kept under the conditions that settle it."""

    weights: dict[str, str]
    base: dict[str, tuple[int, ...]]
    """For each skill, a checksum of each base response. Half precision repeats none exactly."""


def footprint(entry: Entry) -> Footprint:
    weights: dict[str, str] = {}
    base: dict[str, tuple[int, ...]] = {}
    for run in entry.ranked:
        setup, items = run.info.setup, run.info.items
        if run.info.weights:
            version = run.info.weights.rpartition(":")[0]
            weights[json.dumps([setup.model, setup.revision, setup.dtype, version])] = (
                run.info.weights
            )
        checksums = defaultdict(list)
        for item, question in questions(run).items() if setup.dtype == "float32" else ():
            response = str(run.by_item["base"][item].response)
            checksums[question.doc["skill"]].append(crc32(response.encode(errors="replace")))
        shared = [setup.model_dump(exclude={"judge"}), items.suite, items.version]
        base |= {json.dumps([*shared, s, len(each)]): tuple(each) for s, each in checksums.items()}
    return Footprint(weights=weights, base=base)


class Consensus:
    """What the marked entries, by name, say of each model's weights and base responses."""

    def __init__(self, marked: Mapping[str, Footprint]) -> None:
        self._voters = {name: each.weights | each.base for name, each in marked.items()}
        self._votes: dict[str, Counter[Any]] = defaultdict(Counter)
        for values in self._voters.values():
            for key, value in values.items():
                self._votes[key][value] += 1

    def flags(self, name: str, own: Footprint) -> list[str]:
        flags = []
        if any(self._outvoted(name, key, weights) for key, weights in own.weights.items()):
            flags.append("the hash of its model's weights is not that of the marked entries")
        differing = sum(
            ours != theirs
            for key, checksums in own.base.items()
            if (usual := self._outvoted(name, key, checksums))
            for ours, theirs in zip(checksums, usual, strict=True)
        )
        if differing:
            total = sum(map(len, own.base.values()))
            flags.append(
                f"{differing:,} of its {total:,} base responses differ from the marked entries'"
            )
        return flags

    def _outvoted(self, name: str, key: str, own: object) -> Any:
        """The value that more of the other marked entries have than have `own`, if there is one."""
        votes = self._votes[key]
        support = votes[own] - (self._voters.get(name, {}).get(key) == own)
        rivals = (
            value for value, count in votes.most_common(2) if value != own and count > support
        )
        return next(rivals, None)


def flags_beside(entry: Entry, neighbours: Neighbours) -> list[str]:
    models = {run.info.setup.model for run in entry.ranked}
    marked = neighbours.marked(lambda info: info.setup.model in models)
    return Consensus({each.name: footprint(each) for each in marked}).flags(
        entry.name, footprint(entry)
    )
