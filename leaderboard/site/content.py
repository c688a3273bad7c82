"""Every piece of the site's data. A page loads the index, then only the pieces that it shows."""

from collections.abc import Iterator, Mapping, Sequence

from skillbench.leaderboard.board import Leaderboard, tables
from skillbench.leaderboard.board.collection import Collected
from skillbench.leaderboard.reports import published
from skillbench.leaderboard.reports.audit import SMALLEST_GAIN
from skillbench.leaderboard.reports.tables import Table, shown
from skillbench.leaderboard.site.boards import board_listing, board_pieces
from skillbench.leaderboard.site.entries import Placing, entry_pieces, list_pieces
from skillbench.leaderboard.site.glossary import GLOSSARY
from skillbench.leaderboard.site.items import items_id, items_piece
from skillbench.leaderboard.site.overview import overview_pieces
from skillbench.leaderboard.site.pieces import Json, Pieces, downloads, entry_id


def pieces(leaderboard: Leaderboard, repository: str | None = None) -> Iterator[tuple[str, object]]:
    placings: dict[str, list[Placing]] = {name: [] for name in leaderboard.entries}
    for board in leaderboard.boards:
        gains = {row.name: row.skill_gains(board.track.metric) for row in board.rows}
        yield from board_pieces(board, gains).items()
        for row in board.rows:
            if row.kind == "entry":
                placings[row.name].append(Placing(board, row, gains[row.name]))
    for name, entry in leaderboard.entries.items():
        placings[name].sort(key=lambda placing: placing.row.score is None)
        flags = leaderboard.flags.get(name, ())
        yield from entry_pieces(entry, placings[name], flags, repository).items()
    yield from _texts(leaderboard.entries, [p for each in placings.values() for p in each])
    yield from (list_pieces(placings) | overview_pieces(leaderboard.boards) | _reported()).items()
    yield "index", _index(leaderboard, repository)


def _texts(
    entries: Mapping[str, Collected], placings: Sequence[Placing]
) -> Iterator[tuple[str, object]]:
    """The items and the responses that some skill's page shows, each once."""
    for item_set in {each for placing in placings for each in placing.item_sets().values()}:
        yield items_id(*item_set), items_piece(*item_set)
    wanted = {
        sheets[skill].responses
        for _, row, gains in placings
        for sheets in (row.base, row.sheets)
        for skill in gains
    }
    for entry in entries.values():
        for key, packed in entry.texts().items():
            if key in wanted:
                wanted.remove(key)
                yield key, packed


def _index(leaderboard: Leaderboard, repository: str | None) -> Json:
    return {
        "repository": repository,
        "boards": list(map(board_listing, leaderboard.boards)),
        "entries": [{"id": entry_id(name), "name": name} for name in leaderboard.entries],
        "refused": tables.left_out(leaderboard),
        "glossary": {
            group: {name: term._asdict() for name, term in terms.items()}
            for group, terms in GLOSSARY.items()
        },
        "smallestGain": SMALLEST_GAIN,
    }


def _reported() -> Pieces:
    def cells(table: Table) -> Json:
        rows = [{column: shown(cell) for column, cell in row.items()} for row in table.rows]
        return {"title": table.title, "note": table.note, "columns": table.columns, "rows": rows}

    reported = (published.HEADLINES, *published.BY_SKILL)
    return {
        "reported": list(map(cells, reported)),
        **{f"reported-{number}": downloads(table) for number, table in enumerate(reported)},
    }
