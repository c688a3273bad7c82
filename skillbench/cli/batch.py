"""Running several commands in one process, as the scripts do."""

import shlex
import sys
from collections.abc import Iterable

from skillbench.cli import main


def run_commands(commands: Iterable[Iterable[object]]) -> None:
    """Print each command and run it. The first that fails ends the program, with its exit code."""
    for command in commands:
        words = list(map(str, command))
        print(shlex.join(["skillbench", *words]), file=sys.stderr)
        if status := main(words):
            sys.exit(status)
