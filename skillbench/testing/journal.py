"""What belongs to one test: where its baselines are, and its lines in the summary and JUnit XML."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from skillbench.leaderboard.reports.arm_comparison import Comparison
from skillbench.leaderboard.stats.estimates import Estimate
from skillbench.testing.summary import ROWS, Row

_LONGEST_NAME = 80


class Journal:
    def __init__(self, test: pytest.Item) -> None:
        self._test, self._evaluations = test, 0

    def add(self, metric: str, score: Estimate) -> "Page":
        self._evaluations += 1
        page = Page(self._test, "" if self._evaluations == 1 else f".{self._evaluations}")
        page.note({"metric": metric, "score": str(score)}, metric, **_figures(score))
        return page


@dataclass(frozen=True)
class Page:
    """What the journal keeps of one call of `evaluate`."""

    test: pytest.Item
    suffix: str
    """Tells the later calls in a test from its first."""

    @property
    def saving(self) -> bool:
        return bool(self.test.config.getoption("skillbench_save"))

    @property
    def baseline(self) -> Path:
        classes = [node.name for node in self.test.listchain() if isinstance(node, pytest.Class)]
        name = file_name(".".join([*classes, self.test.name])) + self.suffix
        return self.test.path.parent / "baselines" / self.test.path.stem / f"{name}.jsonl"

    def note_check(self, check: Comparison, *, saved: bool = False) -> None:
        gate = check.gate
        row: Row = {
            "metric": check.metric,
            "against": check.old.name,
            "gain": str(gate.difference),
            "detectable": float(gate.detectable),
            "verdict": "FAILED" if not gate.passed else "saved" if saved else "passed",
        }
        figures = _figures(gate.difference) | {"p": gate.p, "detectable": gate.detectable}
        self.note(row, f"{check.metric}.over_{check.old.name}", **figures)

    def note_bound(self, metric: str, figure: Estimate, bound: float, *, passed: bool) -> None:
        row: Row = {"metric": metric, "score": str(figure), "against": f"{bound:g}"}
        self.note(row | {"verdict": "passed" if passed else "FAILED"}, metric, **_figures(figure))

    def note(self, row: Row, topic: str, **figures: float) -> None:
        self.test.stash.setdefault(ROWS, []).append({"test": self.test.nodeid + self.suffix} | row)
        self.test.user_properties += [
            (f"skillbench{self.suffix}.{topic}.{name}", float(value))
            for name, value in figures.items()
        ]


def file_name(test: str) -> str:
    """A name that any system can check out. Where it had to change, a hash keeps it distinct."""
    plain = re.sub(r"[^\w.-]+", "-", test, flags=re.ASCII)[:_LONGEST_NAME].strip("-")
    return plain if plain == test else f"{plain}-{hashlib.sha256(test.encode()).hexdigest()[:8]}"


def _figures(estimate: Estimate) -> dict[str, float]:
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high}
