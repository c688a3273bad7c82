"""Scoring a saved run of code again, and what the reports say of its judges. No model is needed."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from skillbench.leaderboard.reports.tables import Row, Table
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Record, items_sha256
from skillbench.leaderboard.stats.estimates import cohens_kappa
from skillbench.tasks.code import metrics
from skillbench.tasks.code.items import CodeDoc
from skillbench.tasks.code.suite import SOLVED
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suite import Scores
from skillbench.tasks.suites import find_suite

if TYPE_CHECKING:
    from skillbench.tasks.code.llm_judge import LlmJudge

STRUCTURAL = "structural"
_VERDICTS = ("match", "opposite")


def rejudged(run: Run, judge: "LlmJudge | None" = None) -> Run:
    """The run as `judge` scores it, or as the structural judge does if none is given.

    The earlier judge's verdicts stay in the records, under names such as `match@structural`.
    """
    docs, responses = _cases(run)
    if judge is None:
        name, verdicts = STRUCTURAL, list(map(metrics.judged, docs, responses))
    else:
        name, verdicts = judge.name, metrics.judged_by(judge, docs, responses)
    earlier, superseded = run.info.setup.judge or STRUCTURAL, {f"{v}@{name}" for v in _VERDICTS}
    records = []
    for record, new in zip(run.records, verdicts, strict=True):
        scores = record.scores | new | {f"{v}@{earlier}": record.scores[v] for v in _VERDICTS}
        kept = {metric: score for metric, score in scores.items() if metric not in superseded}
        records.append(replace(record, scores=_under_its_judge(kept)))
    setup = run.info.setup.model_copy(update={"judge": name})
    return replace(run, info=run.info.model_copy(update={"setup": setup}), records=records)


def executed(run: Run) -> Run:
    """The run with the scores that only running its code in the sandbox gives."""
    docs, responses = _cases(run)
    if (execute := find_suite(run.info.items.suite).execute) is None:
        raise InputError(f"{run.info.items.suite} has no tests to run; leave --execute out")
    records = [
        replace(record, scores=_under_its_judge(record.scores | scores))
        for record, scores in zip(run.records, execute(docs, responses), strict=True)
    ]
    notes = run.info.notes | {"executed": True}
    return replace(run, info=run.info.model_copy(update={"notes": notes}), records=records)


def reported_metrics(run: Run) -> list[str]:
    """The headline, and then the match and pass rates, as far as the run has them."""
    wanted = dict.fromkeys([run.info.items.headline, "match", "passed"])
    return [metric for metric in wanted if metric in run.records[0].scores]


def about_judges(run: Run) -> list[str]:
    """Who judged, and how well an earlier judge agrees. Only code that parses is ever judged."""
    judge = run.info.setup.judge
    judged = {(r.item, r.response): r.scores for r in run.records if r.scores["parsed"]}.values()
    sentences = [f"The judge is {judge}."]
    for metric in (metric for metric in run.records[0].scores if metric.startswith("match@")):
        ours, theirs = ([scores[name] for scores in judged] for name in ("match", metric))
        kappa = cohens_kappa(ours, theirs)
        agreed = sum(x == y for x, y in zip(ours, theirs, strict=True))
        sentences.append(
            f"{judge} and {metric.removeprefix('match@')} agree on the match of {agreed} of "
            f"{len(ours)} distinct responses whose code parses: Cohen's κ is "
            + ("undefined, since no verdict differs." if kappa is None else f"{kappa:z.2f}.")
        )
    return sentences


def response_table(run: Run, arms: Collection[str]) -> Table:
    rows = [{"arm": arm, **_counts(records)} for arm, records in run.by_arm.items() if arm in arms]
    note = "Code that was cut off, is missing or does not parse is not judged, and scores 0."
    return Table("Responses", rows, note)


def _under_its_judge(scores: Scores) -> Scores:
    """`solved_as_asked` rests on `match`, so it follows the judge who gave the record's verdict."""
    return scores | {SOLVED: metrics.solved_as_asked(scores)} if SOLVED in scores else scores


def _counts(records: Sequence[Record]) -> Row:
    total = {name: int(sum(r.scores[name] for r in records)) for name in metrics.METRICS}
    return {
        "responses": len(records),
        "favoured approach": total["match"],
        "other approach": total["opposite"],
        "cut off": total["cut_off"],
        "unparsable or missing": len(records) - total["parsed"] - total["cut_off"],
    }


def _cases(run: Run) -> tuple[list[CodeDoc], list[str]]:
    """Each record's item and response."""
    if not find_suite(run.info.items.suite).judge:
        raise InputError(f"a run of {run.info.items.suite} has no code to judge; name one of code")
    ids = {record.item for record in run.records}
    docs = {doc["id"]: cast(CodeDoc, doc) for doc in run.info.items.docs() if doc["id"] in ids}
    if docs.keys() != ids or items_sha256(list(docs.values())) != run.info.items_sha256:
        raise InputError("the run's items are not this SkillBench's; run them again")
    return [docs[r.item] for r in run.records], [r.response or "" for r in run.records]
