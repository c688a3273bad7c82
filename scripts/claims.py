"""Prints the two tables that open docs/results.md, from the marked entries of the leaderboard.

Which entry speaks for each family was fixed before scripts/families.py made it.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tabulate import tabulate

from skillbench.leaderboard.entries import RANKED, contents
from skillbench.leaderboard.entries.marks import find_mark
from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.reports.audit import audit_of
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.stats.estimates import Difference

FAMILIES = ("SmolLM2-360M", "Granite 4.0 350M", "OLMo 2 1B")
LEAST_RERUN = 100
"""An entry counts once a rerun of this many responses has marked it."""
NOT_RUN = "not run"

Names = tuple[str | None, str | None, str | None]
"""The entry that speaks for each of `FAMILIES`, or None where no run is planned."""


@dataclass(frozen=True)
class Claim:
    wording: str
    reported: float
    """The study's gain for Qwen3-0.6B, in points."""
    study: str
    over: str
    entries: Names


CLAIMS = (
    Claim(
        "A skill's direction improves that skill",
        19.1,
        "steerability",
        "base",
        ("pca-published", "pca-granite", "pca-olmo"),
    ),
    Claim(
        "The mix of its parts improves a composite",
        25.2,
        "composition",
        "base",
        ("pca-published", "pca-granite", None),
    ),
    Claim(
        "That mix beats the best prompt",
        1.4,
        "composition",
        "prompt",
        ("pca-360m-mixes", "pca-granite", None),
    ),
    Claim(
        "The directions transfer to GSM8K",
        1.7,
        "transfer",
        "base",
        (None, "pca-granite-transfer", None),
    ),
)
TRAINED: Names = ("deep-360m", "deep-granite", "deep-olmo")
AUDIT_LINES = {
    "base": "Over no steering",
    "random": "Over a random direction",
    "prompt": "Over the best prompt",
    "other": "Over another skill's direction",
    "reworded": "Over no steering, on reworded items",
    "harder": "Over no steering, on harder items",
    "drift": "Drift, in nats a token",
}


def verdict(gain: Difference, reported: float) -> str:
    if gain.verdict == "better":
        return "confirmed"
    return "not found" if gain.verdict and gain.high < reported else "undecided"


@cache
def marked(name: str | None, board: Path) -> list[Run] | None:
    """The entry's runs. Its mark vouches for their scores, so this needs no copy of GSM8K."""
    if name is None or not (folder := board / "submissions" / name).exists():
        return None
    hashes = contents.hashes(folder)
    mark = find_mark(name, contents.content_sha256(hashes), board / "marks")
    if not mark or (mark.rerun or 0) < LEAST_RERUN:
        return None
    return [Run.load(folder / run) for run in contents.run_names(hashes)]


def claim_cell(claim: Claim, runs: list[Run] | None) -> str:
    """From the run of the claim's study that has the most skills."""
    if runs is None:
        return NOT_RUN
    of_study = (run for run in runs if run.info.study == claim.study)
    widest = max(of_study, key=lambda run: len(run.info.items.skills))
    gain = findings.gain(widest, RANKED[claim.study].arm, claim.over)
    return f"{gain} *{verdict(gain, claim.reported)}*"


def audit_column(runs: list[Run] | None) -> list[str]:
    if runs is None:
        return [NOT_RUN] * len(AUDIT_LINES)
    lines = audit_of(runs).lines
    return [str(lines[key].figure or NOT_RUN) for key in AUDIT_LINES]


def tables(board: Path) -> tuple[str, str]:
    claims = [
        [claim.wording, f"{claim.reported:+}"]
        + [claim_cell(claim, marked(name, board)) for name in claim.entries]
        for claim in CLAIMS
    ]
    columns = (audit_column(marked(name, board)) for name in TRAINED)
    audits = list(zip(AUDIT_LINES.values(), *columns, strict=True))
    return (
        markdown(["The study's claim", "Its gain", *FAMILIES], claims),
        markdown(["Trained directions", *FAMILIES], audits),
    )


def markdown(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return tabulate(rows, headers, tablefmt="github", disable_numparse=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--board", type=Path, default=Path("leaderboard"), help="holds submissions/ and marks/"
    )
    print(*tables(parser.parse_args().board), sep="\n\n")
