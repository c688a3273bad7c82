"""Reports and figures that show themselves in a notebook, and reports that `print` can show."""

from dataclasses import dataclass
from functools import partial
from html import escape

from matplotlib.figure import Figure

from skillbench.leaderboard.reports.escapes import one_line
from skillbench.leaderboard.reports.tables import Report, Table, shown
from skillbench.studies import png


@dataclass(frozen=True, repr=False)
class ShownReport(Report):
    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        """The two classes keep Jupyter from reading what lies between dollar signs as TeX."""
        tables = (_table(table) for table in self.tables if table.rows)
        verdicts = (_element("p", verdict) for verdict in self.verdicts)
        body = "\n".join([_element("h4", self.title), *tables, *verdicts])
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def shown_figure(figure: Figure) -> Figure:
    """A notebook draws a figure that pyplot did not make only if it has this method."""
    vars(figure)["_repr_png_"] = partial(png, figure)
    return figure


def _table(table: Table) -> str:
    head = "".join(_element("th", column) for column in table.columns)
    body = "".join(
        "<tr>" + "".join(_element("td", shown(row.get(c))) for c in table.columns) + "</tr>\n"
        for row in table.rows
    )
    grid = f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>"
    return "\n".join([_element("h5", table.title), grid, _element("small", table.note)])


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(one_line(text))}</{tag}>"
