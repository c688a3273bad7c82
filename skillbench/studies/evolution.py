"""How does a direction's effect change as it is trained? Is its peak more than luck?"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots, verdicts
from skillbench.leaderboard.reports.tables import Cell, Report, Row, Table
from skillbench.leaderboard.runs.controls import named_arm
from skillbench.leaderboard.runs.folder import Run, sample
from skillbench.leaderboard.runs.records import Arm
from skillbench.leaderboard.runs.studies import STUDIES
from skillbench.leaderboard.stats.estimates import Difference, Sample, difference, estimate
from skillbench.studies import judges
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.inputs.errors import InputError, unknown

if TYPE_CHECKING:
    from skillbench.interventions.direction_set import DirectionSet

_SPLITS = STUDIES["evolution"].splits
_STEP = "step-"
_FEW_APPROACHES = 0.1
"""If a smaller share of the unsteered responses takes either approach, the report warns."""
_COMPARED = [("peak", "base"), ("final", "base"), ("final", "random"), ("peak", "final")]

Role = Mapping[str, str]
"""For each pair, the arm that is its base, peak, final or random."""


def schedule(trained: Sequence[int], wanted: Sequence[int] = ()) -> list[int]:
    """By default steps 1 to 10, 15, then every tenth, and the last. Step 0 is the base arm."""
    last = max(trained)
    if missing := [step for step in wanted if step and step not in trained]:
        raise InputError(f"there is no checkpoint of step {missing[0]}; the last is step {last}")
    usual = [step for step in trained if step <= 10 or step in (15, last) or step % 10 == 0]
    if not (steps := sorted(set(wanted or usual) - {0})):
        raise InputError("step 0 is the base model, which is always run; name a later step")
    return steps


def plan(choices: Choices, checkpoints: "Mapping[int, DirectionSet]") -> Plan:
    """`checkpoints` holds the directions of each step, and `choices.directions` is the last."""
    suite, pairs = choices.suite_for("evolution"), list(choices.directions)
    if strange := [pair for pair in pairs if pair not in suite.skills]:
        raise unknown(f"pair of {suite.name}", strange[0], suite.skills)
    named = {f"{_STEP}{step}": checkpoints[step] for step in sorted(checkpoints)}
    arms = {"base": Arm()} | {name: choices.arm("own", checkpoint=name) for name in named}
    last = list(named)[-1]
    arms["random"] = named_arm("random", {last: arms[last]}, suite, pairs)
    items = choices.items(suite, pairs, splits=_SPLITS)
    return choices.plan("evolution", items, arms, checkpoints=named)


def report(run: Run) -> Report:
    steps, pairs = _steps(run), run.info.items.skills
    last = max(steps)
    peaks = {pair: _peak(run, pair) for pair in pairs}
    roles: dict[str, Role] = {
        "base": dict.fromkeys(pairs, "base"),
        "peak": {pair: steps[step] for pair, step in peaks.items()},
        "final": dict.fromkeys(pairs, steps[last]),
    }
    if "random" in run.info.arms and run.info.arms["random"].checkpoint == steps[last]:
        roles["random"] = dict.fromkeys(pairs, "random")

    headline, *others = judges.reported_metrics(run)
    groups = {pair: [pair] for pair in pairs} | {findings.AVERAGE: list(pairs)}
    tested = {name: _on_test(run, roles, group, headline) for name, group in groups.items()}
    scores: list[Row] = [
        {"pair": name, "peak step": peaks.get(name), **_estimates(samples)}
        for name, samples in tested.items()
    ]
    gains = {name: _gains(samples) for name, samples in tested.items()}
    note = (
        f"With 95% intervals. The peak is the step that is best on validation, and final is step "
        f"{last}. The random direction has the final step's length."
    )
    tables = [
        Table(f"{_in_a_title(headline)} on test", scores, note),
        Table("Paired gains on test", [{"pair": name, **row} for name, row in gains.items()]),
        *([_metric_table(run, roles, others)] if others else []),
        _step_table(run),
        judges.response_table(run, ["base", steps[last], "random"]),
    ]
    sentences = [
        *_verdicts(gains[findings.AVERAGE]),
        *verdicts.loops(run, steps[last]),
        *verdicts.conditions(run, steps[last]),
        *_too_hard(run),
    ]
    if "passed" not in others:
        sentences.append("No code was run, so a match need not solve its problem.")
    return Report(findings.title(run), tables, [*sentences, *judges.about_judges(run)])


def plot(run: Run) -> Figure:
    curves = {pair: _curves(run, pair) for pair in run.info.items.skills}
    return plots.trajectories(curves, f"{findings.headline(run)} (%)")


def _steps(run: Run) -> dict[int, str]:
    """The arm of each step, in order."""
    arms = {int(arm.removeprefix(_STEP)): arm for arm in run.info.arms if arm.startswith(_STEP)}
    return {0: "base"} | dict(sorted(arms.items()))


def _sample(run: Run, arms: Role, split: str, metric: str) -> Sample:
    records = (r for pair, arm in arms.items() for r in run.by_arm[arm] if r.skill == pair)
    return sample((record for record in records if record.split == split), metric)


def _on_test(
    run: Run, roles: Mapping[str, Role], pairs: Sequence[str], metric: str
) -> dict[str, Sample]:
    """Each role's scores on the test items of these pairs."""
    return {
        role: _sample(run, {pair: arms[pair] for pair in pairs}, "test", metric)
        for role, arms in roles.items()
    }


def _estimates(samples: Mapping[str, Sample]) -> dict[str, Cell]:
    return {role: estimate(scores) for role, scores in samples.items()}


def _gains(samples: Mapping[str, Sample]) -> dict[str, Difference]:
    return {f"{x} − {y}": difference(samples[x], samples[y]) for x, y in _COMPARED if y in samples}


def _by_step(run: Run, pair: str, split: str) -> dict[int, Sample]:
    metric = findings.headline(run)
    return {step: _sample(run, {pair: arm}, split, metric) for step, arm in _steps(run).items()}


def _curves(run: Run, pair: str) -> plots.Curves:
    return {
        split: {step: estimate(scores) for step, scores in _by_step(run, pair, split).items()}
        for split in _SPLITS
    }


def _peak(run: Run, pair: str) -> int:
    """The step that is best on validation. The earliest wins a tie, and that may be step 0."""
    samples = _by_step(run, pair, "validation")
    return max(samples, key=lambda step: fmean(seen.value for seen in samples[step].values()))


def _in_a_title(metric: str) -> str:
    return metric.replace("_", " ").capitalize()


def _metric_table(run: Run, roles: Mapping[str, Role], metrics: Sequence[str]) -> Table:
    rows: list[Row] = []
    for metric in metrics:
        samples = _on_test(run, roles, run.info.items.skills, metric)
        gain = difference(samples["final"], samples["base"])
        rows.append({"metric": metric, **_estimates(samples), "final − base": gain})
    return Table("Averages on test", rows)


def _step_table(run: Run) -> Table:
    rows: list[Row] = []
    for pair in run.info.items.skills:
        curves = _curves(run, pair)
        for step, arm in _steps(run).items():
            unjudged = sum(r.skill == pair and not r.scores["parsed"] for r in run.by_arm[arm])
            row: dict[str, Cell] = {"pair": pair, "step": step}
            rows.append(row | {s: c[step] for s, c in curves.items()} | {"not judged": unjudged})
    note = "not judged counts the responses of both splits with no whole code that parses."
    return Table(f"{_in_a_title(findings.headline(run))} by step", rows, note)


def _verdicts(gains: Mapping[str, Difference]) -> list[str]:
    if gains["peak − base"].verdict is None:
        return [findings.NO_VERDICT]
    clauses: dict[str, list[str]] = {}
    for new, old in _COMPARED:
        if gain := gains.get(f"{new} − {old}"):
            doubt = ", which may be chance" * (gain.verdict == "same")
            clauses.setdefault(new, []).append(findings.in_words(gain, old) + doubt)
    return [f"{role}: {'; '.join(parts)}." for role, parts in clauses.items()]


def _too_hard(run: Run) -> list[str]:
    """A direction chooses between two approaches, which needs a model that can take one."""
    taken: dict[str, list[float]] = {}
    for record in run.by_arm["base"]:
        taken.setdefault(record.skill, []).append(
            record.scores["match"] + record.scores["opposite"]
        )
    return [
        f"Unsteered, only {sum(either):g} of {len(either)} responses for {pair} take either "
        "approach. The problems may be too hard for this model to show an effect."
        for pair, either in taken.items()
        if fmean(either) < _FEW_APPROACHES
    ]
