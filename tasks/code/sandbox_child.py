"""What runs inside the sandbox. It gets a request on stdin and imports nothing of SkillBench.

Each line of its report is `["result", value]`, `["error", cause]` or, last, `["done", null]`.
"""

import __future__

import _thread
import json
import os
import resource
import signal
import sys
from typing import Any, NoReturn

_FILE = "<solution>"
_STARTS = {
    "os.exec",
    "os.fork",
    "os.forkpty",
    "os.posix_spawn",
    "os.system",
    "subprocess.Popen",
}


def report(kind: str, value: object = None) -> None:
    with open(int(sys.argv[1]), "w", encoding="ascii", closefd=False) as channel:
        channel.write(json.dumps([kind, value]) + "\n")


def fail(cause: str) -> NoReturn:
    report("error", cause)
    os._exit(1)


def refuse_start(*_: object, **__: object) -> NoReturn:
    """RLIMIT_NPROC does not bind root, and the code could catch its error. This ends the run."""
    fail("tried to start a process or thread")


def refuse_processes(event: str, _: object) -> None:
    if event in _STARTS:
        refuse_start()


def lower(limit: int, value: int, grace: int = 0) -> None:
    """A stricter limit that the machine already sets is left as it is."""
    _, current = resource.getrlimit(limit)
    if current == resource.RLIM_INFINITY or current >= value + grace:
        resource.setrlimit(limit, (value, value + grace))


def confine(limits: dict[str, int]) -> None:
    lower(resource.RLIMIT_CPU, limits["cpu_seconds"], grace=1)
    lower(resource.RLIMIT_FSIZE, limits["output_bytes"])
    lower(resource.RLIMIT_NPROC, 0)
    lower(resource.RLIMIT_CORE, 0)
    if sys.platform == "linux":  # macOS refuses this limit
        lower(resource.RLIMIT_AS, limits["memory_bytes"])
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # Python ignores it, and would only raise
    signal.alarm(limits["wall_seconds"] + 1)  # in case the parent is killed first
    sys.addaudithook(refuse_processes)
    # Not every Python audits a new thread. `threading` is not yet imported, so it takes these.
    for start in ("start_new", "start_new_thread", "start_joinable_thread"):
        setattr(_thread, start, refuse_start)


def call(code: str, name: str, owner: str | None, calls: list[list[Any]]) -> None:
    module = sys.modules["solution"] = type(sys)("solution")
    # Annotations stay unevaluated, so `List[int]` without its import is no failure.
    exec(compile(code, _FILE, "exec", __future__.annotations.compiler_flag), vars(module))
    for arguments in calls:
        holder = getattr(module, owner)() if owner else module
        report("result", getattr(holder, name)(*arguments))
    sys.stdout.flush()


def describe(error: BaseException, code: str) -> str:
    import linecache  # these two take as long to import as the rest of a run
    import traceback

    linecache.cache[_FILE] = (len(code), None, code.splitlines(keepends=True), _FILE)
    frames = [f for f in traceback.extract_tb(error.__traceback__, -20) if f.filename == _FILE]
    lines = traceback.format_list(frames[-3:]) + traceback.format_exception_only(error)
    return "".join(line[:500] for line in lines).strip()


def main() -> None:
    request = json.load(sys.stdin)
    confine(request.pop("limits"))
    try:
        call(**request)
    except MemoryError as error:
        error.__traceback__ = None  # its frames hold the memory
        sys.modules["solution"].__dict__.clear()
        fail("ran out of memory")
    except SystemExit:
        fail("exited before it finished")
    except BaseException as error:
        fail(describe(error, request["code"]))
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        report("done")
        os._exit(0)
    fail("left a process behind")


if __name__ == "__main__":
    main()
