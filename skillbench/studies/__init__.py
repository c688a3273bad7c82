"""The studies. Each is a module with a `plan` of items and arms, a `report` and a `plot`."""

import io
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from skillbench.leaderboard.runs.studies import STUDIES
from skillbench.tasks.inputs.files import write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from skillbench.leaderboard.reports.tables import Report
    from skillbench.leaderboard.runs.folder import Run

__all__ = ["STUDIES", "find_study", "png", "write_report"]

_MODULES = {"reworded": "robustness", "harder": "robustness", "prompts": "scores"}
"""The studies whose module has another name."""


class Reporter(Protocol):
    def report(self, run: "Run") -> "Report": ...

    def plot(self, run: "Run") -> "Figure": ...


def find_study(name: str) -> Reporter:
    """Any other run, such as lm-eval's, gets the table of its scores."""
    module = _MODULES.get(name, name.replace("-", "_")) if name in STUDIES else "scores"
    return cast(Reporter, import_module(f"{__name__}.{module}"))


def write_report(run: "Run", folder: Path) -> "Report":
    study = find_study(run.info.study)
    report = study.report(run)
    write_whole(folder / "report.md", report.render("markdown").encode())
    write_whole(folder / "plot.png", png(study.plot(run)))
    return report


def png(figure: "Figure", dpi: int = 120) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=dpi)
    return picture.getvalue()
