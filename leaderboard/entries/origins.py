"""How the directions that an entry's runs used were made, and whether its card says the same."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from skillbench.leaderboard.entries.card import Card
from skillbench.leaderboard.entries.header import Origin, Provenance
from skillbench.leaderboard.entries.rules import RANKED
from skillbench.leaderboard.entries.splits import check_not_test, named_splits
from skillbench.leaderboard.runs.records import Arm, Items
from skillbench.tasks.inputs.errors import InputError

BUILT_IN_METHODS = frozenset({"pca", "mean_diff", "random", "likelihood", "joint", "reps", "reft"})
_IMPORTED = "import"
"""The method of another tool's vector, which says nothing of how that tool made it."""


class Described(Protocol):
    """A run's description, or the plan of one."""

    @property
    def study(self) -> str: ...

    @property
    def items(self) -> Items: ...

    @property
    def arms(self) -> Mapping[str, Arm]: ...


def directions_used(runs: Iterable[Described], names: Sequence[str]) -> list[str]:
    """Which of a file's `names` steer the ranked arms. A lone unnamed direction steers all."""
    used = dict.fromkeys(name for run in runs if run.study in RANKED for name in _selected(run))
    return [name for name in used if name in names] or list(names)


def _selected(run: Described) -> Iterator[str]:
    select = str(run.arms.get(RANKED[run.study].arm, Arm()).select)
    if select not in ("own", "composed"):
        yield from (select, *re.findall(r"\w+", select))
        return
    for doc in run.items.model_copy(update={"limit": 1}).docs():
        name = doc.get("direction") or doc["skill"]
        yield from doc.get("parts", ()) if "composed" in (select, name) else [name]


def methods_of(origins: Iterable[Origin]) -> list[str]:
    return list(dict.fromkeys(origin.method for origin in origins if origin.method))


def splits_of(origins: Iterable[Origin]) -> list[str]:
    return list(dict.fromkeys(origin.data.split for origin in origins if origin.data.split))


def composites_of(origins: Iterable[Origin]) -> tuple[str, ...]:
    """The composite skills on whose training items the directions were trained to mix."""
    trained = (origin.method_settings.trained_composites for origin in origins)
    return tuple(sorted({skill for skills in trained for skill in skills}))


def check_card(card: Card, provenance: Provenance, used: Iterable[str]) -> None:
    """Raise if the card contradicts what the file says of the directions that were `used`."""
    check_not_test(card.directions.split, *provenance.splits())
    origins = list(map(provenance.origin, used))
    _check_split(card.directions.split or "", splits_of(origins), provenance.tuning.split or "")
    _check_method(card.method, methods_of(origins), methods_of(provenance.origins))
    if set(card.directions.trained_composites or ()) != set(composites_of(origins)):
        raise InputError(
            "the card's trained_composites are not those of the direction file; submit it again"
        )


def _check_split(declared: str, trained: Sequence[str], tuned: str) -> None:
    """The card may say more, such as the name of the data, but it may name no further split."""
    said, given = named_splits(declared), named_splits(", ".join(trained))
    further = (said & {"train", "validation"}) - given - named_splits(tuned)
    if given and (further or not given <= said):
        raise InputError(
            f"the card says that the directions were trained on {declared!r}, and their file says "
            f"{', '.join(trained)!r:.70}; make the card's split (--trained-on) agree"
        )


def _check_method(declared: str, used: Sequence[str], in_file: Sequence[str]) -> None:
    """A method of the author's own is free text. A card may also list all of the file's."""
    parts = re.split(r"[,+/&]| and ", declared.casefold())
    named = {re.sub(r"[\s-]+", "_", part.strip()) for part in parts} & BUILT_IN_METHODS
    if used and _IMPORTED not in used and not named <= set(used) and named != set(in_file):
        raise InputError(
            f"the card's method is {declared!r}, and the file says that these skills' directions "
            f"were made by {', '.join(used)!r:.70}; make the card's method (--method) agree"
        )
