"""Run a model's code in a limited child process. docs/code.md says what that does not stop.

The child sees the arguments and never the expected values, so it cannot claim to have passed.
"""

import json
import logging
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, Literal, NamedTuple

from skillbench.tasks.code.definitions import FunctionName, find_function, parse
from skillbench.tasks.inputs.errors import InputError

logger = logging.getLogger(__name__)

Level = Literal["bubblewrap", "process"]

_CHILD = Path(__file__).resolve().with_name("sandbox_child.py")
_PYTHON = Path(sys.executable).resolve()
_TOO_LONG = "ran out of time"
_SIGNALS = {"SIGXCPU": _TOO_LONG, "SIGALRM": _TOO_LONG, "SIGXFSZ": "wrote too much output"}


@dataclass(frozen=True)
class Limits:
    """For all the calls of one run together."""

    cpu_seconds: int = 5
    wall_seconds: int = 30
    """Generous, so that a busy machine fails nothing. It ends code that waits."""
    memory_bytes: int = 512 * 2**20
    output_bytes: int = 2**20
    """For what it prints, for what it returns and for each file that it writes."""


LIMITS = Limits()


class Job(NamedTuple):
    code: str
    entry: str
    calls: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Outcome:
    results: list[Any]
    """One JSON value for each call that finished. The first failure ends the run."""
    error: str | None = None


def run(
    code: str,
    entry: str,
    calls: Sequence[Sequence[Any]],
    *,
    limits: Limits = LIMITS,
    level: Level | None = None,
) -> Outcome:
    """Call `entry` with each list of arguments, by default at the strongest level that works."""
    if sys.platform == "win32":
        raise InputError("the sandbox needs Linux or macOS; on Windows, run it under WSL")
    target = find_function(parse(code) or (), entry) or FunctionName(entry)
    request = {"code": code, "calls": calls, "limits": asdict(limits), **asdict(target)}
    with (
        TemporaryDirectory(prefix="skillbench-", ignore_cleanup_errors=True) as folder,
        TemporaryFile() as stdin,
        TemporaryFile() as output,  # files, unlike pipes, come under RLIMIT_FSIZE and never block
        TemporaryFile() as report,
    ):
        stdin.write(json.dumps(request).encode())
        stdin.seek(0)
        wrapper = _bubblewrap(folder) if (level or strongest_level()) == "bubblewrap" else []
        child = subprocess.Popen(
            [*wrapper, str(_PYTHON), "-I", "-S", "-B", str(_CHILD), str(report.fileno())],
            stdin=stdin,
            stdout=output,
            stderr=output,
            pass_fds=[report.fileno()],
            cwd=folder,
            env={},
            start_new_session=True,
        )
        ending = _wait(child, limits.wall_seconds)
        report.seek(0)
        return _outcome(report.read(limits.output_bytes), len(calls), ending)


def run_all(
    jobs: Iterable[tuple[str, str, Sequence[Sequence[Any]]]],
    *,
    limits: Limits = LIMITS,
    level: Level | None = None,
) -> list[Outcome]:
    """The outcome of each `Job` (code, entry, calls), in order. Up to eight run at a time."""
    level = level or strongest_level()
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return list(pool.map(lambda job: run(*job, limits=limits, level=level), jobs))


@cache
def strongest_level() -> Level:
    """Bubblewrap is tried once, since many containers have it and forbid its namespaces."""
    trial = Job("def one(): return 1", "one", [[]])
    if shutil.which("bwrap") and run(*trial, level="bubblewrap") == Outcome([1]):
        return "bubblewrap"
    logger.warning(
        "Bubblewrap is missing or cannot start here, so generated code can reach your files and "
        "the network. Install bubblewrap, or use a machine that you can throw away."
    )
    return "process"


def _bubblewrap(folder: str) -> list[str]:
    if not (program := shutil.which("bwrap")):
        raise InputError("bubblewrap is not installed; install it, or use the level 'process'")
    libraries = [Path(sys.base_prefix).resolve() / name for name in ("lib", "lib64")]
    visible = map(str, ("/usr", "/lib", "/lib64", *libraries, _PYTHON, _CHILD))
    return [
        *(program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
        *(word for path in visible for word in ("--ro-bind-try", path, path)),
        *("--proc", "/proc", "--bind", folder, "/scratch", "--chdir", "/scratch"),
        *("--remount-ro", "/"),
    ]


def _wait(child: subprocess.Popen[bytes], seconds: int) -> str:
    """Why the child ended, for when it could not say so itself. Its process group ends too."""
    try:
        status = child.wait(seconds)
    except subprocess.TimeoutExpired:
        return _TOO_LONG
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
    try:
        name = signal.Signals(-status if status < 0 else status - 128).name  # bubblewrap adds 128
    except ValueError:
        return "exited before it finished"
    return _SIGNALS.get(name, f"was killed by {name}")


def _outcome(report: bytes, calls: int, ending: str) -> Outcome:
    results: list[Any] = []
    with suppress(ValueError, RecursionError):  # a line cut short, or one that the code wrote
        for line in report.splitlines():
            match json.loads(line):
                case ["result", value] if len(results) < calls:
                    results.append(value)
                case ["error", str(cause)]:
                    return Outcome(results, cause)
                case ["done", None] if len(results) == calls:
                    return Outcome(results)
    return Outcome(results, ending)
