"""Do two parts of a composite do more together than apart? Γ = Δij − Δi − Δj."""

from collections.abc import Iterator
from itertools import combinations

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots, verdicts
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm
from skillbench.leaderboard.stats.estimates import Difference, contrast, holm
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.math import SKILLS

PARTS = {name: [p.name for p in s.parts] for name, s in SKILLS.items() if len(s.parts) > 1}


def plan(choices: Choices) -> Plan:
    items, alike = choices.items(choices.suite_for("interaction"), PARTS), choices.alike()
    served: dict[str, list[str]] = {}
    for skill in items.skills:
        for expression in (*PARTS[skill], *map(" + ".join, combinations(PARTS[skill], 2))):
            served.setdefault(expression, []).append(skill)
    arms = {name: alike.arm(name, skills=skills) for name, skills in served.items()}
    return choices.plan("interaction", items, {"base": Arm()} | arms)


def report(run: Run) -> Report:
    gammas = dict(_gammas(run))
    corrected = holm({key: gamma.p for key, gamma in gammas.items() if gamma.verdict})
    rows: list[Row] = [
        {
            "skill": skill,
            "i": i,
            "j": j,
            **{
                label: findings.gain(run, arm, "base", skills=[skill]).value
                for label, arm in {"Δi": i, "Δj": j, "Δij": f"{i} + {j}"}.items()
            },
            "Γ": gamma,
            "p (Holm)": corrected.get((skill, i, j)),
        }
        for (skill, i, j), gamma in gammas.items()
    ]
    note = "Δ is the gain over base, in points. The sum i + j is not rescaled."
    verdict = (
        f"{sum(p < 0.05 for p in corrected.values())} of {len(corrected)} pairs interact, "
        "after Holm's correction."
    )
    tables = [Table("Interaction", rows, note)]
    sentences = [verdict if corrected else findings.NO_VERDICT, *verdicts.push(run, *run.info.arms)]
    return Report(findings.title(run), tables, sentences)


def plot(run: Run) -> Figure:
    cells: dict[str, dict[tuple[str, str], Difference]] = {}
    for (skill, i, j), gamma in _gammas(run):
        cells.setdefault(skill, {})[j, i] = gamma
    return plots.matrices(cells, "Γ (points)")


def _gammas(run: Run) -> Iterator[tuple[tuple[str, str, str], Difference]]:
    for skill in run.info.items.skills:
        for i, j in combinations(PARTS[skill], 2):
            weights = {f"{i} + {j}": 1, i: -1, j: -1, "base": 1}
            if weights.keys() <= run.info.arms.keys():
                terms = [(w, run.sample(arm, "acc", [skill])) for arm, w in weights.items()]
                yield (skill, i, j), contrast(terms)
