"""A report: verdicts and tables, as terminal text, Markdown, CSV, LaTeX or JSON."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic_core import to_json
from tabulate import tabulate

from skillbench.leaderboard.reports import escapes
from skillbench.leaderboard.stats.estimates import Estimate
from skillbench.tasks.inputs.errors import unknown

Cell = str | int | float | Estimate | None
Row = Mapping[str, Cell]


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Row]
    """Each by column name. A column that a row lacks is empty there."""
    note: str = ""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))


@dataclass(frozen=True)
class Report:
    title: str
    tables: Sequence[Table]
    verdicts: Sequence[str] = ()

    def render(self, format: str = "text") -> str:
        return find_format(format)(self)


def shown(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.3g}" if abs(cell) < 100 else f"{cell:.0f}"
    return "" if cell is None else str(cell)


def _grid(table: Table, style: str, escape: Callable[[str], str]) -> str:
    columns = table.columns
    textual = [any(isinstance(row.get(c), str) for row in table.rows) for c in columns]
    return tabulate(
        [[escape(shown(row.get(column))) for column in columns] for row in table.rows],
        headers=list(map(escape, columns)),
        tablefmt=style,
        colalign=["left" if text else "right" for text in textual],
        disable_numparse=True,
    )


def _document(
    report: Report, style: str, escape: Callable[[str], str], title: str, subtitle: str
) -> str:
    blocks = [title.format(escape(report.title))]
    for table in (table for table in report.tables if table.rows):
        heading = table.title and subtitle.format(escape(table.title))
        blocks += [heading, _grid(table, style, escape), escape(table.note)]
    return "\n\n".join(filter(None, [*blocks, *map(escape, report.verdicts)])) + "\n"


def _csv(report: Report) -> str:
    """One sheet. An estimate takes three columns, and the first column names the table."""
    rows = [
        dict(_flattened({"table": table.title, **row}))
        for table in report.tables
        for row in table.rows
    ]
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, Table("", rows).columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return sheet.getvalue()


def _flattened(row: Row) -> Iterator[tuple[str, Cell]]:
    for column, cell in row.items():
        name = escapes.spreadsheet(column)
        if isinstance(cell, Estimate):
            yield from {
                name: cell.value,
                f"{name} low": cell.low,
                f"{name} high": cell.high,
            }.items()
        else:
            yield name, escapes.spreadsheet(cell) if isinstance(cell, str) else cell


def _json(report: Report) -> str:
    """The unbounded end of an interval is null."""
    return to_json(report, indent=2, ensure_ascii=True, inf_nan_mode="null").decode() + "\n"


FORMATS: dict[str, Callable[[Report], str]] = {
    "text": lambda report: _document(report, "simple", escapes.one_line, "{}", "{}"),
    "markdown": lambda report: _document(report, "pipe", escapes.markdown, "# {}", "## {}"),
    "csv": _csv,
    "latex": lambda report: _document(
        report, "latex_raw", escapes.latex, r"\section*{{{}}}", r"\subsection*{{{}}}"
    ),
    "json": _json,
}


def find_format(name: str) -> Callable[[Report], str]:
    if name not in FORMATS:
        raise unknown("format", name, FORMATS)
    return FORMATS[name]
