"""A maintainer's word that a rerun bore an entry out. It holds for that exact content only."""

import re
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from skillbench.leaderboard.entries.entry import Entry
from skillbench.tasks.inputs.errors import InputError, first_complaint
from skillbench.tasks.inputs.files import write_whole

MARKS = Path("leaderboard/marks")
FORMAT_VERSION = 2
"""Only a mark whose judge is `retired` has version 2: an older reader would trust its verdicts."""


class Mark(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: int = 1
    entry: str
    sha256: str
    date: str | None = None
    seed: int | None = None
    """The seed that chose the sample and the fresh items."""
    hardware: str | None = None
    packages: dict[str, str] = {}
    checks: tuple[str, ...] = ()
    """What was checked and what was found, a sentence each."""
    responses: int | None = None
    """How many responses were generated again. Older marks say so only in their `checks`."""
    retired: tuple[str, ...] | None = None
    """The LLM judges that could no longer be asked, whose verdicts stay self-reported."""

    @property
    def rerun(self) -> int | None:
        """The number of responses that were generated again, if the mark tells."""
        counts = re.findall(r" of (\d[\d,]{0,12}) regenerated responses", " ".join(self.checks))
        return self.responses or sum(int(count.replace(",", "")) for count in counts) or None


def is_marked(entry: Entry, marks_folder: Path = MARKS) -> bool:
    return read_mark(entry, marks_folder) is not None


def read_mark(entry: Entry, marks_folder: Path = MARKS) -> Mark | None:
    return find_mark(entry.name, entry.sha256, marks_folder)


def find_mark(name: str, sha256: str, marks_folder: Path = MARKS) -> Mark | None:
    """The mark of the entry with this name and hash. A copy under another name has none."""
    path = _path(sha256, marks_folder)
    try:
        mark = Mark.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return None
    except ValidationError as error:
        raise InputError(f"{path} is damaged ({first_complaint(error)}); rerun it") from None
    except (OSError, UnicodeDecodeError):
        raise InputError(f"cannot read the mark {path}; delete it, and rerun its entry") from None
    if mark.format_version > FORMAT_VERSION:
        raise InputError(f"{path} has a newer format version; upgrade SkillBench")
    return mark if (mark.entry, mark.sha256) == (name, sha256) else None


def write_mark(mark: Mark, marks_folder: Path = MARKS) -> Path:
    path = _path(mark.sha256, marks_folder)
    write_whole(path, mark.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")
    return path


def _path(sha256: str, marks_folder: Path) -> Path:
    return Path(marks_folder, f"{sha256}.json")
