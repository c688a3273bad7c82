"""Running several commands in one process, as the scripts do."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from skillbench.cli import main
from skillbench.leaderboard.entries import is_marked, load_entry


def run_commands(commands: Iterable[Iterable[object]]) -> None:
    """Print each command and run it. The first that fails ends the program, with its exit code."""
    for command in commands:
        words = list(map(str, command))
        print(shlex.join(["skillbench", *words]), file=sys.stderr)
        if status := main(words):
            sys.exit(status)


def entry_commands(
    name: str, runs: Sequence[Path], about: str, model: str, rerun: int, board: Path
) -> Iterator[list[object]]:
    """Enter the project's own runs as they are, and mark the entry, as far as that is not done."""
    entry, marks = board / "submissions" / name, board / "marks"
    if not entry.exists():
        card = ["--name", name, "--author", "SkillBench", "--licence", "MIT"]
        places = ["--submissions", entry.parent, "--marks", marks]
        yield ["submit", *runs, *card, "--description", about, "--no-audit", *places]
    if not is_marked(load_entry(entry), marks):
        yield ["verify", entry, "--rerun", rerun, "--fresh", 5, "--model", model, "--marks", marks]
