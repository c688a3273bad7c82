"""What does each direction do to the other skills? A matrix of direction by skill."""

from dataclasses import replace
from statistics import fmean

from matplotlib.figure import Figure

from skillbench.defaults import PER_ITEM, UNNAMED
from skillbench.leaderboard.reports import findings, plots
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.controls import CONTROLS
from skillbench.leaderboard.runs.folder import Run, bounds
from skillbench.leaderboard.runs.records import Arm
from skillbench.leaderboard.stats.estimates import Difference, Sample, difference
from skillbench.studies.plan import Choices, Plan

_ITEMS = 5
_PREFIX = "under "


def plan(choices: Choices, measure: str = "likelihood") -> Plan:
    """Each chosen direction on every skill of the suite, with five items a skill by default."""
    choices = choices.led_by_directions("other-skills")
    suite = choices.suite_for("other-skills")
    if suite.reply is None:
        measure = "response"
    arms = {"base": Arm.model_validate({"measure": measure})}
    for name in [UNNAMED] if choices.unnamed else choices.skills or suite.skills:
        # As a `select`, these words would not mean the direction of that name.
        select = f"1*{name}" if name in ("other", *PER_ITEM) else name
        arms[_PREFIX + name] = choices.arm(select, measure=measure)
    arms["random"] = list(arms.values())[1].model_copy(update=CONTROLS["random"].fields)
    whole = replace(choices, skills=None, limit=choices.limit or _ITEMS, prompts={})
    return whole.plan("other-skills", whole.items(suite), arms)


def report(run: Run) -> Report:
    metric, gains = run.headline("base"), _gains(run)
    matrix: list[Row] = [
        {"skill": skill} | {name: gains[skill, name].value for name in _directions(run)}
        for skill in run.info.items.skills
    ]
    table = Table(f"Gain in {metric} over base, by skill and direction", matrix)
    elsewhere = _elsewhere(run)
    if not elsewhere:
        return Report(findings.title(run), [table])
    base = {item: seen for item, seen in run.sample("base", metric).items() if item in elsewhere}
    verdict = (
        f"On skills other than its own, a direction changes {metric} by "
        f"{difference(elsewhere, base, bounds=bounds(metric))} on average; a random one as strong "
        f"as {_directions(run)[0]}, by {findings.gain(run, 'random', 'base')}."
    )
    return Report(findings.title(run), [table], [verdict])


def plot(run: Run) -> Figure:
    return plots.matrices({"skill by direction": _gains(run)}, f"gain in {run.headline('base')}")


def _directions(run: Run) -> list[str]:
    return [name.removeprefix(_PREFIX) for name in run.info.arms if name.startswith(_PREFIX)]


def _gains(run: Run) -> dict[tuple[str, str], Difference]:
    return {
        (skill, name): findings.gain(run, _PREFIX + name, "base", skills=[skill])
        for skill in run.info.items.skills
        for name in _directions(run)
    }


def _elsewhere(run: Run) -> Sample:
    """Each item's mean score under the directions of the other skills."""
    metric = run.headline("base")
    samples = {name: run.sample(_PREFIX + name, metric) for name in _directions(run)}
    return {
        item: seen._replace(value=fmean(values))
        for item, seen in run.sample("base", metric).items()
        if (values := [each[item].value for name, each in samples.items() if name != seen.skill])
    }
