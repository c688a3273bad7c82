"""The studies. Each is a module with a `plan` of items and arms, a `report` and a `plot`."""

import io
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from skillbench.tasks.inputs.files import write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from skillbench.leaderboard.reports.tables import Report
    from skillbench.leaderboard.runs.folder import Run

STUDIES = (
    "steerability",
    "composition",
    "interaction",
    "arithmetic",
    "tune",
    "transfer",
    "personalization",
    "evolution",
)


class Study(Protocol):
    def report(self, run: "Run") -> "Report": ...

    def plot(self, run: "Run") -> "Figure": ...


def find_study(name: str) -> Study:
    """Any other run, such as lm-eval's, gets the table of its scores."""
    return cast(Study, import_module(f"{__name__}.{name if name in STUDIES else 'scores'}"))


def write_report(run: "Run", folder: Path) -> "Report":
    study, picture = find_study(run.info.study), io.BytesIO()
    report = study.report(run)
    study.plot(run).savefig(picture, format="png", dpi=120)
    write_whole(folder / "report.md", report.render("markdown").encode())
    write_whole(folder / "plot.png", picture.getvalue())
    return report
