"""The table at the end of a pytest run. Its rows travel on the reports, as xdist needs."""

from collections.abc import Generator
from pathlib import Path

import pytest

from skillbench.tasks.inputs.files import write_whole

Row = dict[str, str | float]
ROWS = pytest.StashKey[list[Row]]()

_NOTE = (
    "Scores are in points, or in nats for logprob and drift, with 95% intervals. detectable is the "
    "smallest drop (against a control, gain) that the sample would show with 80% power."
)


class Summary:
    def __init__(self, markdown: Path | None) -> None:
        self._markdown = markdown
        self._rows: dict[str, list[Row]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if ROWS in item.stash:
            vars(report)["skillbench_rows"] = list(item.stash[ROWS])
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if rows := getattr(report, "skillbench_rows", None):
            self._rows[report.nodeid] = rows

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._rows:
            terminalreporter.section("skillbench")
            terminalreporter.write(self._render("text", title=""))

    def pytest_sessionfinish(self) -> None:
        if self._markdown:
            write_whole(self._markdown, self._render("markdown", title="SkillBench").encode())

    def _render(self, format: str, title: str) -> str:
        from skillbench.leaderboard.reports.tables import Report, Table

        rows = [row for _, rows in sorted(self._rows.items()) for row in rows]
        verdicts = [] if rows else ["No test evaluated any steering."]
        return Report(title, [Table("Scores" if title else "", rows, _NOTE)], verdicts).render(
            format
        )
