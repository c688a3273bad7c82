"""How does a direction's effect change as it is trained? Is its peak more than luck?"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots
from skillbench.leaderboard.reports.tables import Cell, Report, Row, Table
from skillbench.leaderboard.runs.folder import Run, sample
from skillbench.leaderboard.runs.records import Arm
from skillbench.leaderboard.stats.estimates import Difference, Sample, difference, estimate
from skillbench.studies import judges
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.inputs.errors import InputError, unknown

if TYPE_CHECKING:
    from skillbench.interventions.direction_set import DirectionSet

_SPLITS = ("validation", "test")
_STEP = "step-"
_FLOOR = 0.1
_PAIRS = [("peak", "base"), ("final", "base"), ("final", "random"), ("peak", "final")]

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
    """`choices.directions` is the last of the `checkpoints`, which are by step."""
    named = {f"{_STEP}{step}": checkpoints[step] for step in sorted(checkpoints)}
    arms = {"base": Arm()} | {name: choices.arm("own", checkpoint=name) for name in named}
    arms["random"] = choices.arm("own", checkpoint=list(named)[-1], random=True)
    if strange := [name for name in choices.directions if name not in DIRECTIONS]:
        raise unknown("pair with exercises", strange[0], DIRECTIONS)
    items = choices.items("exercises", list(choices.directions), splits=_SPLITS)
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

    groups = {pair: [pair] for pair in pairs} | {findings.AVERAGE: list(pairs)}
    scores: list[Row] = []
    gains: dict[str, dict[str, Difference]] = {}
    for name, group in groups.items():
        tested = {r: _sample(run, {p: arms[p] for p in group}, "test") for r, arms in roles.items()}
        row: dict[str, Cell] = {"pair": name, "peak step": peaks.get(name)}
        scores.append(row | {role: estimate(part) for role, part in tested.items()})
        gains[name] = {
            f"{x} − {y}": difference(tested[x], tested[y]) for x, y in _PAIRS if y in tested
        }
    note = (
        f"With 95% intervals. The peak is the step that is best on validation, and final is step "
        f"{last}. The random direction has the final step's length."
    )
    tables = [
        Table("Match on test", scores, note),
        Table("Paired gains on test", [{"pair": name, **row} for name, row in gains.items()]),
        _step_table(run),
        judges.response_table(run, ["base", steps[last], "random"]),
    ]
    verdicts = [*_verdicts(gains[findings.AVERAGE]), *_too_hard(run), *judges.about_judges(run)]
    return Report(findings.title(run), tables, verdicts)


def plot(run: Run) -> Figure:
    pairs = run.info.items.skills
    return plots.trajectories({pair: _curves(run, pair) for pair in pairs}, "match (%)")


def _steps(run: Run) -> dict[int, str]:
    """The arm of each step, in order."""
    arms = {int(arm.removeprefix(_STEP)): arm for arm in run.info.arms if arm.startswith(_STEP)}
    return {0: "base"} | dict(sorted(arms.items()))


def _sample(run: Run, arms: Role, split: str) -> Sample:
    records = (r for pair, arm in arms.items() for r in run.by_arm[arm] if r.skill == pair)
    return sample((record for record in records if record.split == split), "match")


def _curves(run: Run, pair: str) -> plots.Curves:
    steps = _steps(run).items()
    return {
        split: {step: estimate(_sample(run, {pair: arm}, split)) for step, arm in steps}
        for split in _SPLITS
    }


def _peak(run: Run, pair: str) -> int:
    """The earliest step wins a tie, and that may be step 0."""
    samples = {step: _sample(run, {pair: arm}, "validation") for step, arm in _steps(run).items()}
    return max(samples, key=lambda step: fmean(seen.value for seen in samples[step].values()))


def _step_table(run: Run) -> Table:
    rows: list[Row] = []
    for pair in run.info.items.skills:
        curves = _curves(run, pair)
        for step, arm in _steps(run).items():
            unjudged = sum(r.skill == pair and not r.scores["parsed"] for r in run.by_arm[arm])
            row: dict[str, Cell] = {"pair": pair, "step": step}
            rows.append(row | {s: c[step] for s, c in curves.items()} | {"not judged": unjudged})
    note = "not judged counts the responses of both splits with no whole code that parses."
    return Table("Match by step", rows, note)


def _verdicts(gains: Mapping[str, Difference]) -> list[str]:
    if gains["peak − base"].verdict is None:
        return [findings.NO_VERDICT]
    clauses: dict[str, list[str]] = {}
    for new, old in _PAIRS:
        if found := gains.get(f"{new} − {old}"):
            doubt = ", which may be chance" * (found.verdict == "same")
            clauses.setdefault(new, []).append(findings.in_words(found, old) + doubt)
    return [f"{role}: {'; '.join(parts)}." for role, parts in clauses.items()]


def _too_hard(run: Run) -> list[str]:
    """A direction chooses between two approaches, which needs a model that can take one."""
    taken: dict[str, list[float]] = {}
    for record in run.by_arm["base"]:
        taken.setdefault(record.skill, []).append(
            record.scores["match"] + record.scores["opposite"]
        )
    return [
        f"Unsteered, only {sum(found):g} of {len(found)} responses for {pair} take either "
        "approach. The problems may be too hard for this model to show an effect."
        for pair, found in taken.items()
        if fmean(found) < _FLOOR
    ]
