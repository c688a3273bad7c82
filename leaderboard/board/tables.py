"""The leaderboard as tables."""

from skillbench.leaderboard.board.leaderboard import Leaderboard
from skillbench.leaderboard.board.rows import Board, Standing
from skillbench.leaderboard.reports import published
from skillbench.leaderboard.reports.tables import Cell, Report, Row, Table
from skillbench.leaderboard.runs.controls import OLD_KIND
from skillbench.leaderboard.stats.estimates import MIN_CLUSTERS, Estimate
from skillbench.tasks.suites import SUITES

HOW_TO_READ = (
    "Scores are in percent and gains in points, paired by item, with 95% intervals. The headline "
    "is the gain over the best prompt. Drift is the cost on everyday prompts, in nats a token. "
    "Only verified entries are ranked, and they share a rank unless a paired test tells them "
    "apart. A row that lacks a skill has no average, and a cell is empty if nobody made its run."
)


def report(leaderboard: Leaderboard) -> Report:
    tables = [
        *map(standings_table, leaderboard.boards),
        Table("Left out", left_out(leaderboard), "These entries did not pass verification."),
        *_flagged(leaderboard),
        published.HEADLINES,
    ]
    verdict = HOW_TO_READ if leaderboard.boards else "There is nothing to rank yet."
    return Report("SkillBench leaderboard", tables, [verdict])


def figures(board: Board, row: Standing) -> dict[str, Estimate | None]:
    """The row's figures, by column."""
    gains = {"over prompt": row.over_prompt, "over base": row.over_base}
    gains["over random"] = row.over_random
    if board.track.prompts:
        gains["over best text"] = row.over_text
    if board.has_held_out:
        gains |= {f"over {name}, held out": row.held_out.get(name) for name in ("prompt", "base")}
    return {board.track.metric: row.score, **gains, "drift": row.drift, **row.also}


def facts(row: Standing) -> dict[str, Cell]:
    """What a row says of its method and its checks, by column."""
    controls = row.control_version and f"version {row.control_version}"
    return {
        "operation": row.operation,
        "parameters": row.parameters,
        "controls": controls,
        "rerun": row.rerun,
    }


def note(board: Board) -> str:
    skills = board.track.skills
    about = f"{len(skills)} skills" if len(skills) > 1 else skills[0]
    if whole := next((row.score for row in board.rows if row.score), None):
        about += f", {whole.items:,} items in {whole.clusters:,} clusters"
        about += ": too few for a verdict" * (whole.clusters < MIN_CLUSTERS)
    sentences = [f"{about}."]
    if judge := board.conditions.setup.judge:
        sentences.append(f"The judge is {judge}.")
    if board.track.metric in SUITES[board.track.suite].executed_metrics:
        sentences.append(
            f"{board.track.metric} runs the code, so it is only claimed until a rerun."
        )
    (source,) = (row.source for row in board.rows if row.source)
    sentences.append(f"The random row has the strength of {source}.")
    if any(row.control_version == 1 for row in board.rows):
        sentences.append(OLD_KIND)
    sentences += [
        f"{row.name} was trained on {', '.join(row.trained_on)}; the others are held out."
        for row in board.rows
        if row.trained_on
    ]
    return " ".join(sentences)


def left_out(leaderboard: Leaderboard) -> list[Row]:
    return [{"name": name, "cause": cause} for name, cause in leaderboard.refused.items()]


def _flagged(leaderboard: Leaderboard) -> list[Table]:
    flags = leaderboard.flags.items()
    rows: list[Row] = [{"name": name, "flag": flag} for name, signs in flags for flag in signs]
    note = "These entries may have run on another model than the marked entries of their boards."
    return [Table("Flagged", rows, note)] if rows else []


def standings_table(board: Board) -> Table:
    def cells(row: Standing) -> dict[str, Cell]:
        about: dict[str, Cell] = {"rank": row.rank, "name": row.name, "method": row.method}
        status = board.status(row) if row.kind == "entry" else f"control, {board.status(row)}"
        return {**about, **figures(board, row), "status": status, **facts(row)}

    return Table(f"{board.title}: {board.model}", list(map(cells, board.rows)), note(board))
