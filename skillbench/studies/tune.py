"""Which strength, sign and blocks suit each direction? Only the validation split is read."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from statistics import fmean
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from skillbench.defaults import UNNAMED
from skillbench.interventions.settings import Settings, has_scale
from skillbench.leaderboard.reports import findings, plots
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.folder import LIKELIHOOD, Run
from skillbench.leaderboard.runs.records import Arm
from skillbench.leaderboard.stats.estimates import Difference, contrast
from skillbench.studies import search
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.nouns import counted

if TYPE_CHECKING:
    from skillbench.interventions.direction_set import DirectionSet

logger = logging.getLogger(__name__)

ALPHAS = {
    "unit": (0.5, 1, 2, 4),
    "residual": (0.005, 0.01, 0.02, 0.05, 0.1),
    "raw": (0.25, 0.5, 1, 2),
}
_SIGN_FOLDS = ("add", "clamp", "rotate")
"""The operations under which a negative strength is the opposite direction, as `tuned` needs."""
_IDLE_AT_ZERO = ("add", "ablate", "rotate", "low_rank")
"""The operations under which α = 0 is the base arm. Under `clamp` it is a full ablation."""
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
    halve: bool = True,
    drift: bool = True,
    max_drift: float | None = None,
) -> Plan:
    """`bands` are the values of `layers` to try. With `likelihood`, no answer is generated.

    `halve` drops hopeless settings early. `max_drift`, in nats a token, bounds the choice.
    """
    if max_drift is not None and not (drift and 0 <= max_drift < inf):
        raise InputError("a bound on drift is a finite number from 0 up, and needs drift measured")
    suite = choices.suite_for("tune")
    given, shared = choices.settings, choices.alike().settings.complete()
    for name, tried in (("alpha", alphas), ("layers", bands)):
        if tried and getattr(given, name) is not None:
            logger.warning("The grid takes the place of %s=%s.", name, getattr(given, name))
    usual = ALPHAS[shared.scale if has_scale(shared.operation) else "raw"]
    alphas = alphas or ([] if given.alpha is None else [given.alpha]) or usual
    signs = (1, -1) if shared.operation in _SIGN_FOLDS else (1,)
    sizes = sorted({abs(alpha) for alpha in alphas if alpha})
    if not sizes:
        raise InputError("there is no strength to try but 0; give another")
    bands = bands or ([str(given.layers)] if given.layers is not None else _bands(choices))
    measure = "likelihood" if likelihood else "response"

    def arm(alpha: float, layers: str, measure: str) -> Arm:
        settings = Settings.parse(**shared.stated() | {"alpha": alpha, "layers": layers})
        return replace(choices, settings=settings).arm("own", measure=measure)

    arms = {"base": Arm.model_validate({"measure": measure})} | {
        f"{sign * size:+g}@{layers}": arm(sign * size, layers, measure)
        for layers in bands
        for size in sizes
        for sign in signs
    }
    if suite.reply:
        arms |= {n: arm(sign * sizes[0], bands[0], "likelihood") for n, sign in _SLOPE.items()}
    return choices.plan(
        "tune",
        choices.items(suite, splits=["validation"]),
        arms,
        notes={} if max_drift is None else {"max_drift": max_drift},
        steps=[partial(search.narrow, drift=drift, halve=halve and not likelihood)],
    )


def grid(arms: Mapping[str, Arm]) -> list[Point]:
    """The weakest come first, so that they win a tie."""
    points = [
        Point(name, arms[name].settings["alpha"], str(arms[name].settings["layers"]))
        for name in search.settings_of(arms)
    ]
    if not points:
        raise InputError("no setting of the grid is among the arms; name one in --arms")
    return [Point("base", 0, points[0].layers), *sorted(points, key=lambda p: abs(p.alpha))]


def tuned(run: Run, directions: "DirectionSet") -> "DirectionSet":
    """A copy with each skill's best settings, and its best sign folded into its vectors.

    The set as a whole, and so a composition, gets the strength and blocks that are best on average.
    """
    from skillbench.interventions.direction_set import DirectionSet

    whole, best = _whole_grid(run), _best(run)
    if list(directions) == [UNNAMED]:  # each skill has a sign and settings of its own for it
        directions = DirectionSet(dict.fromkeys(best, directions[UNNAMED]), directions.metadata)
    points, means = grid(whole.info.arms), _means(whole)
    signs = {skill: -1 if point.alpha < 0 else 1 for skill, point in best.items()}
    by_setting = {(point.alpha, point.layers): point for point in points}

    def signed_for(skill: str, point: Point) -> Point:
        """The setting that the skill would get from `point`, once its sign is folded in."""
        return by_setting.get((signs[skill] * abs(point.alpha), point.layers), point)

    def average(point: Point) -> float:
        return fmean(means[signed_for(skill, point).arm][skill] for skill in signs)

    def settings(point: Point) -> Settings:
        chosen = whole.info.arms[points[-1].arm].settings
        chosen = chosen | {"alpha": abs(point.alpha), "layers": point.layers}
        if not point.alpha and chosen.get("operation", "add") not in _IDLE_AT_ZERO:
            chosen["operation"] = "add"
        return Settings.parse(**chosen)

    allowed = [p for p in points[1:] if all(_within_bound(run, signed_for(s, p), s) for s in signs)]
    kept = {name: directions[name].recommended for name in directions}
    tuning = {
        "split": "validation",
        "metric": findings.headline(run),
        "items": run.info.items_sha256,
    }
    metadata = directions.metadata.model_copy(
        update={
            "recommended": settings(max(allowed or points[:1], key=average)),
            "tuned": {name: Settings(**own.complete().stated()) for name, own in kept.items()}
            | {skill: settings(point) for skill, point in best.items()},
            "tuning": tuning,
        }
    )
    signed = {name: -d if signs.get(name) == -1 else d for name, d in directions.items()}
    return DirectionSet({n: d.low_rank or d.vectors for n, d in signed.items()}, metadata)


def report(run: Run) -> Report:
    best, means, drifts = _best(run), _means(run), run.parts.get(search.DRIFTS)
    curves, sloped = _curves(run), _SLOPE.keys() <= run.info.arms.keys()
    gains: list[Row] = [
        {"alpha": f"{alpha:+g}"} | {f"layers={k}": curve.get(alpha) for k, curve in curves.items()}
        for alpha in sorted({alpha for curve in curves.values() for alpha in curve})
    ]
    shares = _whole_grid(run).info.residual_shares or {}
    skills: list[Row] = [
        {
            "skill": skill,
            "alpha": f"{point.alpha:+g}",
            "layers": point.layers,
            **(
                {"push (% of the residual norm)": 100 * shares.get(point.arm, 0.0)}
                if shares
                else {}
            ),
            "base": means["base"][skill],
            "best": means[point.arm][skill],
            **({"drift": _drift(drifts, point, skill)} if drifts else {}),
            **({"slope": _slope(run, skill)} if sloped else {}),
        }
        for skill, point in best.items()
    ]
    note = (
        "The slope is that of the answer's log-likelihood at α = 0, in nats for each unit of α. "
        "It is positive for a valid direction."
    )
    halved = "On the items that every setting got." * (_whole_grid(run) is not run)
    tables = [
        Table(f"Average gain in {findings.headline(run)} over base", gains, halved),
        Table("Best settings", skills, note if sloped else ""),
    ]
    verdicts = [
        f"Some steering does best for {sum(point.alpha != 0 for point in best.values())} of "
        f"{counted(len(best), 'skill')}. "
        "The best of many settings is biased upwards: run the tuned file on test."
    ]
    if findings.headline(run) == LIKELIHOOD:
        verdicts.append(
            "Only the answer was steered and scored, so a setting may win here and still ruin "
            "the text that a model writes before it."
        )
    return Report(findings.title(run), tables, verdicts)


def plot(run: Run) -> Figure:
    curves = {f"layers={layers}": curve for layers, curve in _curves(run).items()}
    label = f"gain in {findings.headline(run)} over base"
    if (drifts := run.parts.get(search.DRIFTS)) is None:
        return plots.curves(curves, "α", label)
    trade_offs = {
        f"layers={layers}": {
            f"{point.alpha:+g}": (findings.scores(drifts, point.arm)[findings.AVERAGE], gain)
            for point in grid(drifts.info.arms)[1:]
            if point.layers == layers and (gain := curve.get(point.alpha))
        }
        for layers, curve in _curves(run).items()
    }
    return plots.curves_and_costs(curves, trade_offs, "α", label, run.info.notes.get("max_drift"))


def _bands(choices: Choices) -> list[str]:
    """The last half of the blocks, the middle half and the last quarter, or the file's own few."""
    from skillbench.models.blocks import format_layers

    depth = choices.directions.depth
    if any(len(direction.blocks) < depth for direction in choices.directions.values()):
        return [str(choices.alike().settings.layers)]
    return ["50%", format_layers(range(depth // 4, max(1, 3 * depth // 4))), "25%"]


def _means(run: Run) -> dict[str, dict[str, float]]:
    """By arm, and then by each skill for which it is still in the running."""
    return {
        name: {s: findings.mean(run, name, s) for s in run.info.items.skills if arm.covers(s)}
        for name, arm in run.info.arms.items()
        if name not in _SLOPE
    }


def _whole_grid(run: Run) -> Run:
    """The run in which every skill had every setting."""
    return run.parts.get(search.FIRST_ROUND, run)


def _within_bound(run: Run, point: Point, skill: str) -> bool:
    drifts, bound = run.parts.get(search.DRIFTS), run.info.notes.get("max_drift")
    return search.within_bound(drifts, bound, point.arm, skill)


def _drift(drifts: Run, point: Point, skill: str) -> float:
    return findings.mean(drifts, point.arm, skill) if point.alpha else 0.0


def _best(run: Run) -> dict[str, Point]:
    points, means = grid(_whole_grid(run).info.arms), _means(run)

    def best(skill: str) -> Point:
        running = [p for p in points if skill in means.get(p.arm, ())]
        allowed = (point for point in running if _within_bound(run, point, skill))
        return max(allowed, key=lambda point: means[point.arm][skill])

    return {skill: best(skill) for skill in run.info.items.skills}


def _curves(run: Run) -> dict[str, dict[float, Difference]]:
    run = _whole_grid(run)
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
