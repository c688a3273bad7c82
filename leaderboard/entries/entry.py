"""Reading an entry that nobody has vouched for. Nothing in it is ever executed."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from skillbench.leaderboard.entries import contents
from skillbench.leaderboard.entries.built_ins import check_built_in
from skillbench.leaderboard.entries.card import CARD, Card
from skillbench.leaderboard.entries.claims import check_claims
from skillbench.leaderboard.entries.header import count_parameters, read_provenance
from skillbench.leaderboard.entries.items import check_complete
from skillbench.leaderboard.entries.origins import check_card, composites_of, directions_used
from skillbench.leaderboard.entries.prompt_choice import prompt_choice
from skillbench.leaderboard.entries.rules import RANKED, check_arms, check_conditions, check_ranked
from skillbench.leaderboard.entries.splits import check_not_test
from skillbench.leaderboard.runs.companions import companions
from skillbench.leaderboard.runs.folder import (
    DIRECTIONS,
    INFO,
    MAX_PACKED_BYTES,
    PACKED_RECORDS,
    Run,
    packed_records,
    read_info,
    unpack,
)
from skillbench.leaderboard.runs.records import incomparable
from skillbench.tasks.inputs.errors import InputError

SUBMISSIONS = Path("leaderboard/submissions")


@dataclass(frozen=True)
class Entry:
    """One direction set, and its runs."""

    name: str
    """Its folder's name, which is unique and safe in a path. The card's name is free text."""
    card: Card
    runs: Sequence[Run]
    sha256: str
    """The hash of every file in it."""
    folder: Path

    @property
    def ranked(self) -> list[Run]:
        """The runs that go on a board. Each has every arm that `RANKED` says it needs."""
        return [run for run in self.runs if run.info.study in RANKED]

    @property
    def operations(self) -> set[str]:
        """Those of the arms that are ranked."""
        infos = (run.info for run in self.ranked)
        return {each for info in infos for each in info.operations(RANKED[info.study].arm)}

    @property
    def checked(self) -> list[Run]:
        """The ranked runs and those that complete their audits, all of which a rerun checks."""
        runs = [*self.ranked]
        runs += [each for run in self.ranked for each in companions(run.info, self.runs).values()]
        runs += [tried for run in runs if (tried := prompt_choice(run.info, self.runs))]
        return list({id(run): run for run in runs}.values())


def entry_folders(submissions: Path = SUBMISSIONS) -> list[Path]:
    return sorted(path for path in submissions.glob("[!.]*") if path.is_dir())


def load_entry(folder: str | os.PathLike[str], *, hashes: Mapping[str, str] | None = None) -> Entry:
    """The entry with the scores that it claims. `verify` gives the real ones.

    A caller that has just taken `contents.hashes` of the folder may pass them.
    """
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (`resolve` would follow a link)
    with within(folder.name):
        contents.check_name(folder.name)
        hashes = hashes or contents.hashes(folder)
        card = Card.from_yaml((folder / CARD).read_bytes())
        for name in (folder.name, card.name):
            contents.check_not_a_control(name)
        _check_directions(card, folder, hashes)
        runs = tuple(_runs(folder, contents.run_names(hashes), card))
        entry = Entry(folder.name, card, runs, contents.content_sha256(hashes), folder)
        _check_boards(entry.ranked)
        _check_companions(entry)
        if card.directions.file:
            check_origins(entry, folder / DIRECTIONS)
    return entry


def check_origins(entry: Entry, directions_file: Path) -> None:
    """Raise if the card contradicts the direction file, which may be a copy from the Hub."""
    provenance = read_provenance(directions_file)
    used = directions_used((run.info for run in entry.ranked), provenance.names)
    check_card(entry.card, provenance, used)
    trained = composites_of(provenance.origins) or None
    for source in (run.info.directions for run in entry.ranked):
        if source and source.trained_composites != trained:
            raise InputError(
                "a run's trained_composites are not the direction file's; run it again"
            )
    declared = entry.card.directions.parameters
    if declared is not None and declared != count_parameters(directions_file, used):
        raise InputError("the card's parameters are not the direction file's; submit it again")


def parameters_of(entry: Entry) -> int | None:
    """The mean size of the directions that the entry's ranked arms use."""
    if entry.card.directions.hub:
        return entry.card.directions.parameters
    file = entry.folder / DIRECTIONS
    runs = (run.info for run in entry.ranked)
    return count_parameters(file, directions_used(runs, read_provenance(file).names))


def _check_directions(card: Card, folder: Path, hashes: Mapping[str, str]) -> None:
    declared = card.directions
    if not (declared.sha256 and declared.split) or bool(declared.file) == bool(declared.hub):
        raise InputError("the card's directions need sha256, split, and either file or hub")
    check_not_test(declared.split)
    if hashes.get(DIRECTIONS) != (declared.sha256 if declared.file else None):
        raise InputError(f"{DIRECTIONS} is not the file that the card names; submit it again")


def _runs(folder: Path, names: Sequence[str], card: Card) -> Iterator[Run]:
    room = MAX_PACKED_BYTES
    for name in names:
        with within(name):
            content = unpack(folder / name / PACKED_RECORDS, room)
            room -= len(content)
            run = Run(read_info(folder / name / INFO), packed_records(content))
            check_built_in(run.info)
            if run.info.study == "lm_eval":
                raise InputError("an lm-eval run has no controls; `skillbench submit` adds them")
            if run.info.study in RANKED:
                check_ranked(run.info, card.directions.sha256)
            check_complete(run)
            check_claims(run)
        yield run


def _check_boards(runs: Sequence[Run]) -> None:
    if not runs:
        raise InputError(f"it has no run for a board; add one of {', '.join(RANKED)}")
    for one, other in combinations((run.info for run in runs), 2):
        if one.study == other.study and not incomparable(one, other):
            raise InputError(f"it has two {one.study} runs for one board; make them two entries")


def _check_companions(entry: Entry) -> None:
    for run in entry.checked:
        if run.info.study not in RANKED:
            with within(run.info.study):
                check_conditions(run.info)
                if "own" in run.info.arms:
                    check_arms(run.info, {"own": run.info.arms["own"]})


@contextmanager
def within(name: str) -> Iterator[None]:
    """Say which entry or run a complaint is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: cannot read {error.filename}: {error.strerror}") from None
