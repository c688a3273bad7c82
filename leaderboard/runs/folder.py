"""A run in memory, and its folder: reading it, and appending to it so that it can be resumed."""

import gzip
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from skillbench.leaderboard.runs.records import (
    FORMAT_VERSION,
    Record,
    RunInfo,
    Versioned,
    first_difference,
    weights_differ,
)
from skillbench.leaderboard.stats.estimates import POINTS, Observation, Sample
from skillbench.tasks.inputs.errors import InputError, first_complaint, first_line, unknown
from skillbench.tasks.inputs.files import write_whole
from skillbench.tasks.inputs.jsonl import MAX_LINE, at_line, read_rows

INFO, RECORDS, DIRECTIONS = "run.json", "records.jsonl", "directions.safetensors"
PACKED_RECORDS = "records.jsonl.gz"
"""What a submission has in place of `RECORDS`."""
MAX_PACKED_BYTES, MAX_PACKED_LINES = 100 * 2**20, 10**6
LIKELIHOOD, DRIFT = "logprob", "drift"
"""The two metrics that are in nats."""
UNSCALED = " (raw)"
"""Ends the name of any other metric that is no share. Shares are reported in points."""
LOWER_IS_BETTER = "lower_is_better"
"""The note that lists such metrics, in a run of another tool's tasks."""
MEASURED = {"likelihood": LIKELIHOOD, "drift": DRIFT}
"""The one score of an arm that writes no response, by the arm's `measure`."""

_RECORD = TypeAdapter(Record)


@dataclass(frozen=True)
class Run:
    """A finished run: every item is there exactly once under each of its arms."""

    info: RunInfo
    records: Sequence[Record]
    parts: Mapping[str, "Run"] = field(default_factory=dict)
    """Its runs on other items, such as the validation run that chose its best prompt."""

    def __post_init__(self) -> None:
        if (size := sum(map(len, self.by_item.values()))) != self.info.size:
            raise InputError(
                f"it has {size:,} of its {self.info.size:,} records; the same command resumes it"
            )

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        info, packed = read_info(Path(folder, INFO)), Path(folder, PACKED_RECORDS)
        records = None if packed.exists() else read_records(Path(folder, RECORDS))
        parts = {name: cls.load(Path(folder, _part_name(name))) for name in info.parts or ()}
        try:
            return cls(info, packed_records(unpack(packed)) if records is None else records, parts)
        except InputError as error:
            raise InputError(f"cannot use the run {folder}: {error}") from None

    def save(self, folder: Path) -> None:
        for name, part in self.parts.items():
            part.save(folder / name)
        write_info(folder, self.info)
        write_whole(folder / RECORDS, b"".join(map(record_line, self.records)))

    def flattened(self) -> list["Run"]:
        """This run and its parts, each standing alone, as an entry holds them."""
        alone = Run(self.info.model_copy(update={"parts": None}), self.records)
        return [alone, *(run for part in self.parts.values() for run in part.flattened())]

    def headline(self, arm: str) -> str:
        return MEASURED.get(self.info.arms[arm].measure) or self.info.items.headline

    @cached_property
    def by_item(self) -> dict[str, dict[str, Record]]:
        """By arm, and then by item."""
        arms: dict[str, dict[str, Record]] = defaultdict(dict, {arm: {} for arm in self.info.arms})
        for record in self.records:
            item, by_item = record.item, arms[record.arm]
            if item in by_item:
                raise InputError(f"{item} is there twice under {record.arm}; run it again")
            by_item[item] = record
        return dict(arms)

    @cached_property
    def by_arm(self) -> dict[str, list[Record]]:
        return {arm: list(records.values()) for arm, records in self.by_item.items()}

    def sample(self, arm: str, metric: str, skills: Collection[str] | None = None) -> Sample:
        if arm not in self.by_arm:
            raise unknown("arm", arm, self.by_arm)
        records = self.by_arm[arm]
        return sample(
            records if skills is None else (r for r in records if r.skill in skills), metric
        )


def sample(records: Iterable[Record], metric: str) -> Sample:
    """Besides the scores, `truncated` is a metric wherever the endings are known."""
    unit, observations = 100 if bounds(metric) else 1, {}
    for r in records:
        scores = r.scores | {"truncated": r.ending != "stop"} if r.ending else r.scores
        name = metric if metric in scores else metric.removesuffix(UNSCALED)  # a share, as it is
        if name not in scores:
            raise unknown("metric", metric, scores)
        observations[r.item] = Observation(r.skill, r.fact, unit * scores[name], r.draw)
    return observations


def bounds(metric: str) -> tuple[float, float] | None:
    return None if metric in MEASURED.values() or metric.endswith(UNSCALED) else POINTS


def _part_name(name: str) -> str:
    if not name.replace("-", "").isalnum():
        raise InputError(f"{name!r} cannot name a part of a run; run it again")
    return name


def record_line(record: Record) -> bytes:
    return _RECORD.dump_json(record, exclude_none=True) + b"\n"


def read_records(path: Path) -> list[Record]:
    records = []
    try:
        for number, row in read_rows(path):
            with at_line(path, number):
                records.append(_parse_record(row))
    except InputError:
        if not path.exists() or not path.read_bytes().rstrip().endswith(b"}}"):
            raise InputError(
                f"the run in {path.parent} was cut off; the same command resumes it"
            ) from None
        raise
    return records


def _parse_record(row: object) -> Record:
    try:
        return _RECORD.validate_python(row)
    except ValidationError as error:
        raise InputError(f"not a record ({first_complaint(error)})") from None


def unpack(path: Path, room: int = MAX_PACKED_BYTES) -> bytes:
    """A gzip file's content. No more than `room` bytes of it are ever decompressed."""
    try:
        with gzip.open(path) as file:
            content = file.read(room + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} is damaged ({first_line(error)}); copy it again") from None
    if len(content) > room or content.count(b"\n") > MAX_PACKED_LINES:
        raise InputError(
            "decompressed, the records are over the limit of 100 MiB or a million lines; "
            "leave some runs out"
        )
    return content


def packed_records(content: bytes) -> list[Record]:
    lines = content.split(b"\n")
    if max(map(len, lines)) > MAX_LINE:
        raise InputError("a record is over the limit of 4 MiB; run it again")
    parse = _RECORD.validator.validate_json
    try:
        return [parse(line) for line in lines if line.strip()]
    except ValidationError as error:
        raise InputError(f"a line is not a record ({first_complaint(error)})") from None


def write_info(folder: Path, info: RunInfo) -> None:
    write_whole(folder / INFO, info.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")


def read_info(path: Path) -> RunInfo:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if (version := Versioned.model_validate_json(text).format_version) > FORMAT_VERSION:
            raise InputError(f"{path} has the newer format version {version}; upgrade SkillBench")
        return RunInfo.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{path} is damaged ({first_complaint(error)})") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; name a run folder") from None


@contextmanager
def resuming(
    folder: Path, info: RunInfo
) -> Iterator[tuple[list[Record], Callable[[Record], None]]]:
    """The records that the folder has so far, and a function that adds one to both."""
    path = folder / RECORDS

    def append(record: Record) -> None:
        with _writing(folder), path.open("ab") as file:
            file.write(record_line(record))
        records.append(record)

    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    with lock:
        _claim(folder, info)
        with _writing(folder), path.open("a+b") as file:
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)  # a line that was cut off
        records = read_records(path)
        yield records, append


def _claim(folder: Path, info: RunInfo) -> None:
    if (folder / INFO).exists():
        stored = read_info(folder / INFO)
        ignored = {"format_version", "packages", "hardware", "command"}
        ignored |= {"prompt_tokens", "residual_shares"}  # older runs lack them
        if not weights_differ(info.weights, stored.weights):
            ignored.add("weights")
        ours, theirs = (run.model_dump(mode="json", exclude=ignored) for run in (info, stored))
        if difference := first_difference(ours, theirs):
            if info.items.source and difference.startswith(("items_sha256", "content_sha256")):
                difference = f"{info.items.source} has changed"
            raise another_run(folder, difference)
    else:
        check_vacant(folder, info.parts or ())
        write_info(folder, info)


def another_run(folder: Path, difference: str) -> InputError:
    return InputError(f"{folder} holds a different run ({difference}); name another folder")


def check_vacant(folder: Path, parts: Collection[str]) -> None:
    """A run's parts are made before its own files."""
    if any(not path.name.startswith(".") and path.name not in parts for path in folder.glob("*")):
        raise InputError(f"{folder} holds other files and no run; name another folder")


def run_folders(folder: Path) -> list[Path]:
    """The folder if it is a run, or else the runs in it, as an audit or an entry has them."""
    if (folder / INFO).exists():
        return [folder]
    return sorted(path.parent for path in folder.glob(f"[!.]*/{INFO}"))


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise InputError(f"another process is writing {folder}; wait for it to end") from None
    except OSError as error:
        raise InputError(
            f"cannot write {folder}: {error.strerror}; mend that, and the same command resumes"
        ) from None
