"""Where files go, and writing one so that a reader, or a crash, never meets half of it."""

import os
from pathlib import Path

from skillbench.tasks.inputs.errors import InputError


def check_writable(path: Path) -> None:
    """Fail before a long run, not after it."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}; name a file in a folder that you can write to")


def write_whole(path: Path, content: bytes) -> None:
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def cache_folder() -> Path:
    """Where results are kept between runs. It can be deleted, at the cost of making them again."""
    return Path(os.environ.get("SKILLBENCH_CACHE") or "~/.cache/skillbench").expanduser()


def response_cache() -> Path:
    return cache_folder() / "responses.sqlite"
