"""Which strength, sign and blocks suit each direction? Only the validation split is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from skillbench.interventions.settings import Settings
from skillbench.leaderboard.reports import findings, plots
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.folder import LIKELIHOOD, Run
from skillbench.leaderboard.runs.records import Arm
from skillbench.leaderboard.stats.estimates import Difference, contrast
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import find_suite, suite_of

if TYPE_CHECKING:
    from skillbench.interventions.direction_set import DirectionSet

ALPHAS = {
    "unit": (0.5, 1, 2, 4),
    "residual": (0.005, 0.01, 0.02, 0.05, 0.1),
    "raw": (0.25, 0.5, 1, 2),
}
_SLOPE = {"slope +": 1, "slope -": -1}


@dataclass(frozen=True)
class Point:
    """A setting of the grid. A negative `alpha` is the opposite sign, and 0 is the base arm."""

    arm: str
    alpha: float
    layers: str


def plan(
    choices: Choices,
    *,
    alphas: Sequence[float] = (),
    bands: Sequence[str] = (),
    likelihood: bool = False,
) -> Plan:
    """`bands` are the values of `layers` to try. With `likelihood`, nothing is generated."""
    suite = suite_of(next(iter(choices.skills))) if choices.skills else "math"
    given, shared = choices.settings, choices.alike().settings.complete()
    alphas = alphas or ([] if given.alpha is None else [given.alpha]) or ALPHAS[shared.scale]
    sizes = sorted({abs(alpha) for alpha in alphas if alpha})
    if not sizes:
        raise InputError("there is no strength to try but 0; give another")
    bands = bands or ([str(given.layers)] if given.layers is not None else _bands(choices))
    measure = "likelihood" if likelihood else "response"

    def arm(alpha: float, layers: str, measure: str) -> Arm:
        settings = Settings.parse(**shared.model_dump() | {"alpha": alpha, "layers": layers})
        return replace(choices, settings=settings).arm("own", measure=measure)

    arms = {"base": Arm.model_validate({"measure": measure})} | {
        f"{sign * size:+g}@{layers}": arm(sign * size, layers, measure)
        for layers in bands
        for size in sizes
        for sign in (1, -1)
    }
    if find_suite(suite).reply:
        arms |= {n: arm(sign * sizes[0], bands[0], "likelihood") for n, sign in _SLOPE.items()}
    return choices.plan("tune", choices.items(suite, splits=["validation"]), arms)


def grid(arms: Mapping[str, Arm]) -> list[Point]:
    """The weakest come first, so that they win a tie."""
    points = [
        Point(name, arm.settings["alpha"], str(arm.settings["layers"]))
        for name, arm in arms.items()
        if arm.select and name not in _SLOPE
    ]
    if not points:
        raise InputError("no setting of the grid is among the arms; name one in --arms")
    return [Point("base", 0, points[0].layers), *sorted(points, key=lambda p: abs(p.alpha))]


def tuned(run: Run, directions: "DirectionSet") -> "DirectionSet":
    """A copy with each skill's best settings, and its best sign folded into its vectors.

    The set as a whole, and so a composition, gets the strength and blocks that are best on average.
    """
    from skillbench.interventions.direction_set import DirectionSet

    points, means = grid(run.info.arms), _means(run)
    best = _best(run)
    signs = {skill: -1 if point.alpha < 0 else 1 for skill, point in best.items()}
    by_setting = {(point.alpha, point.layers): means[point.arm] for point in points}

    def average(point: Point) -> float:
        return fmean(
            by_setting.get((sign * abs(point.alpha), point.layers), means[point.arm])[skill]
            for skill, sign in signs.items()
        )

    def settings(point: Point) -> Settings:
        shared = run.info.arms[points[-1].arm].settings
        return Settings.parse(**shared | {"alpha": abs(point.alpha), "layers": point.layers})

    kept = {name: directions[name].recommended for name in directions}
    tuning = {
        "split": "validation",
        "metric": findings.headline(run),
        "items": run.info.items_sha256,
    }
    metadata = directions.metadata.model_copy(
        update={
            "recommended": settings(max(points[1:], key=average)),
            "tuned": {name: Settings(**own.complete().model_dump()) for name, own in kept.items()}
            | {skill: settings(point) for skill, point in best.items()},
            "tuning": tuning,
        }
    )
    return DirectionSet({n: signs.get(n, 1) * d.vectors for n, d in directions.items()}, metadata)


def report(run: Run) -> Report:
    best, means = _best(run), _means(run)
    curves, sloped = _curves(run), _SLOPE.keys() <= run.info.arms.keys()
    gains: list[Row] = [
        {"alpha": f"{alpha:+g}"} | {f"layers={k}": curve.get(alpha) for k, curve in curves.items()}
        for alpha in sorted({alpha for curve in curves.values() for alpha in curve})
    ]
    skills: list[Row] = [
        {
            "skill": skill,
            "alpha": f"{point.alpha:+g}",
            "layers": point.layers,
            "base": means["base"][skill],
            "best": means[point.arm][skill],
            **({"slope": _slope(run, skill)} if sloped else {}),
        }
        for skill, point in best.items()
    ]
    note = (
        "The slope is that of the answer's log-likelihood at α = 0, in nats for each unit of α. "
        "It is positive for a valid direction."
    )
    tables = [
        Table(f"Average gain in {findings.headline(run)} over base", gains),
        Table("Best settings", skills, note if sloped else ""),
    ]
    verdicts = [
        f"{sum(point.alpha != 0 for point in best.values())} of {len(best)} skills do best with "
        "some steering. The best of many settings is biased upwards: run the tuned file on test."
    ]
    if findings.headline(run) == LIKELIHOOD:
        verdicts.append(
            "Only the answer was steered and scored, so a setting may win here and still ruin "
            "the text that a model writes before it."
        )
    return Report(findings.title(run), tables, verdicts)


def plot(run: Run) -> Figure:
    curves = {f"layers={layers}": curve for layers, curve in _curves(run).items()}
    return plots.curves(curves, "α", f"gain in {findings.headline(run)} over base")


def _bands(choices: Choices) -> list[str]:
    """The last half of the blocks, the middle half and the last quarter, or the file's own few."""
    from skillbench.models.blocks import format_layers

    depth = choices.directions.depth
    if any(len(direction.blocks) < depth for direction in choices.directions.values()):
        return [str(choices.alike().settings.layers)]
    return ["50%", format_layers(range(depth // 4, max(1, 3 * depth // 4))), "25%"]


def _means(run: Run) -> dict[str, dict[str, float]]:
    return {
        point.arm: {skill: score.value for skill, score in findings.scores(run, point.arm).items()}
        for point in grid(run.info.arms)
    }


def _best(run: Run) -> dict[str, Point]:
    points, means = grid(run.info.arms), _means(run)
    return {s: max(points, key=lambda p: means[p.arm][s]) for s in run.info.items.skills}


def _curves(run: Run) -> dict[str, dict[float, Difference]]:
    curves: dict[str, dict[float, Difference]] = {}
    for point in grid(run.info.arms)[1:]:
        curves.setdefault(point.layers, {})[point.alpha] = findings.gain(run, point.arm, "base")
    return curves


def _slope(run: Run, skill: str) -> Difference:
    """A central difference over the grid's smallest strength."""
    terms = [
        (0.5 / run.info.arms[arm].settings["alpha"], run.sample(arm, LIKELIHOOD, [skill]))
        for arm in _SLOPE
    ]
    return contrast(terms, bounds=None)
