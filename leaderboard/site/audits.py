"""An entry's audit on one board: the questions of `skillbench audit`, answered from its row."""

from typing import NamedTuple

from skillbench.leaderboard.board.measures import gain
from skillbench.leaderboard.board.rows import Board, Standing
from skillbench.leaderboard.reports.audit import QUESTIONS, Verdict, verdict_on
from skillbench.leaderboard.reports.verdicts import LENIENT
from skillbench.leaderboard.runs.companions import FURTHER_SPLITS
from skillbench.leaderboard.stats.estimates import Difference, Estimate
from skillbench.tasks.suites import SUITES


class Answer(NamedTuple):
    question: str
    verdict: Verdict | None
    figure: Estimate | None
    remark: str
    """What the figure is read against, or why there is none."""


def answers(board: Board, row: Standing) -> list[Answer]:
    remarks = _remarks(board, row)
    return [
        Answer(
            QUESTIONS[key],
            verdict_on(figure) if isinstance(figure, Difference) else None,
            figure,
            remarks[key] if figure else _reason(board, row, key),
        )
        for key, figure in row.audit.items()
    ]


def beyond_format(board: Board, row: Standing) -> Difference | None:
    """The gain over base when answers outside a box count too."""
    return gain(row.sheets, row.base, board.track.skills, LENIENT)


def _remarks(board: Board, row: Standing) -> dict[str, str]:
    lenient = beyond_format(board, row)
    prompt = next(each for each in board.rows if each.kind == "prompt")
    unmatched = ", which is of version 1 and pushes less" * (row.control_version == 1)
    beside = f"; its random control has {row.random_drift}" if row.random_drift else ""
    return {
        "base": f"{lenient} when answers outside a box count too" if lenient else "",
        "random": f"over its own random control{unmatched}",
        "prompt": f"over {prompt.method}",
        "other": "over another skill's direction",
        **dict.fromkeys(FURTHER_SPLITS, "over base"),
        "drift": f"nats a token on everyday prompts{beside}",
    }


def _reason(board: Board, row: Standing, key: str) -> str:
    if key in FURTHER_SPLITS and key not in SUITES[board.track.suite].splits:
        return "this board has no such items"
    if not row.score:
        return "a skill is missing, so there is no average"
    return "not run by a verified entry" if key == "prompt" and row.verified else "not run"
