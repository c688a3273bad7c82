"""Values that cost money, each kept in a small file so that it is paid for once."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import write_whole

T = TypeVar("T")

FORMAT = 1
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def digest(*parts: object) -> str:
    """A file name for these JSON values."""
    return sha256(json.dumps(parts).encode()).hexdigest()[:32]


def store(path: Path, value: object) -> None:
    write_whole(path, json.dumps({"format": FORMAT, "value": value}, default=asdict).encode())


def remembered(path: Path, kind: type[T], compute: Callable[[], T]) -> T:
    """What `path` holds, or else what `compute` gives, which is then stored. An error is not."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError
        value: T = _adapter(kind).validate_python(stored["value"])
        return value
    except FileNotFoundError:
        pass
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or from a newer SkillBench; delete it") from None
    value = compute()
    store(path, value)
    return value
