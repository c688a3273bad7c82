"""Each verified entry's summary and texts, kept until the entry or whatever scores it changes."""

import gzip
import hashlib
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pydantic_core import from_json, to_json

from skillbench import leaderboard, tasks
from skillbench.leaderboard.board.summaries import Summary, Texts
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import cache_folder, check_writable, write_whole

_SCORING_PACKAGES = ("math-verify", "latex2sympy2_extended", "antlr4-python3-runtime", "sympy")
_DAMAGE = (OSError, EOFError, ValueError, zlib.error)


def check_cache() -> None:
    with _naming_the_variable():
        check_writable(cache_folder() / "board" / "entry")


def cache_file(name: str, sha256: str) -> Path:
    key = json.dumps([name, sha256, _scorer_sha256()])
    return cache_folder() / "board" / f"{hashlib.sha256(key.encode()).hexdigest()}.jsonl.gz"


def keep(file: Path, summary: Summary, texts: Texts) -> None:
    """The file is gzip for the sake of its checksum, so nothing is compressed."""
    with _naming_the_variable():
        write_whole(file, gzip.compress(b"%s\n%s\n" % (to_json(summary), to_json(texts)), 0))


def kept_summary(file: Path) -> Summary | None:
    """`None` if the file is missing, or damaged anywhere."""
    with suppress(*_DAMAGE):
        return Summary.model_validate_json(_lines(file)[0])
    return None


def kept_texts(file: Path) -> Texts:
    try:
        return dict(from_json(_lines(file)[2]))
    except _DAMAGE:
        raise InputError(f"{file} in SKILLBENCH_CACHE changed meanwhile; run this again") from None


def _lines(file: Path) -> tuple[bytes, bytes, bytes]:
    return gzip.decompress(file.read_bytes()).partition(b"\n")


@contextmanager
def _naming_the_variable() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        cause = str(error).partition("; ")[0]
        raise InputError(f"{cause}; set SKILLBENCH_CACHE to a folder that takes files") from None


@cache
def _scorer_sha256() -> str:
    """Of the suites' code and data, the leaderboard's code, and the libraries that score.

    Python's version counts because the structural judge uses its parser.
    """
    suites = (p for p in Path(tasks.__path__[0]).rglob("*") if "__pycache__" not in p.parts)
    digest = hashlib.sha256(json.dumps([sys.version, *map(version, _SCORING_PACKAGES)]).encode())
    for path in sorted([*suites, *Path(leaderboard.__path__[0]).rglob("*.py")]):
        if path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()
