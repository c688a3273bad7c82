"""Can a skill's direction be built from other skills', as in an analogy between word vectors?"""

from collections.abc import Mapping

from matplotlib.figure import Figure

from skillbench.leaderboard.reports import findings, plots, verdicts
from skillbench.leaderboard.reports.tables import Report, Row, Table
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm
from skillbench.studies.plan import Choices, Plan
from skillbench.tasks.math.skills import find_skill

_WRITTEN = "multi_digit_addition - add_two_single_digits"
ANALOGIES = {
    "multi_digit_subtraction": f"{_WRITTEN} + subtract_two_single_digits",
    "multi_digit_multiplication": f"{_WRITTEN} + mul_two_single_digit_number",
    "long_division": f"{_WRITTEN} + divide_single_digits",
}


def plan(choices: Choices, analogies: Mapping[str, str] | None = None) -> Plan:
    """`analogies` gives an expression for each target skill."""
    analogies, choices = analogies or ANALOGIES, choices.alike()
    items = choices.items(
        choices.suite_for("arithmetic"), [find_skill(name).name for name in analogies]
    )
    arms = {"base": Arm(), "own": choices.arm("own")}
    arms |= {
        f"for {skill}": choices.arm(analogies[skill], skills=[skill]) for skill in items.skills
    }
    cosines = {skill: _cosine(choices, skill, analogies[skill]) for skill in items.skills}
    return choices.plan("arithmetic", items, arms, notes={"cosines": cosines})


def report(run: Run) -> Report:
    rows: list[Row] = [
        {
            "skill": skill,
            "expression": run.info.arms[arm].select,
            "cosine": run.info.notes["cosines"][skill],
            **{name: findings.scores(run, name)[skill].value for name in _others(run)},
            "score": findings.scores(run, arm)[skill].value,
            **{
                f"over {name}": findings.gain(run, arm, name, skills=[skill])
                for name in _others(run)
            },
        }
        for skill, arm in _targets(run).items()
    ]
    note = "The cosine is to the skill's own direction, averaged over the steered blocks."
    sentences = [
        f"{skill}: {findings.in_words(findings.gain(run, arm, 'base', skills=[skill]), 'base')}."
        for skill, arm in _targets(run).items()
    ]
    sentences += verdicts.push(run, *run.info.arms)
    return Report(findings.title(run), [Table("Expressions", rows, note)], sentences)


def plot(run: Run) -> Figure:
    gains = {
        "expression": {
            skill: findings.gain(run, arm, "base", skills=[skill])
            for skill, arm in _targets(run).items()
        }
    }
    if "own" in run.info.arms:
        gains["own"] = {s: findings.gain(run, "own", "base", skills=[s]) for s in _targets(run)}
    return plots.intervals(gains, "gain over base (points)")


def _targets(run: Run) -> dict[str, str]:
    return {arm.skills[0]: name for name, arm in run.info.arms.items() if arm.skills}


def _others(run: Run) -> list[str]:
    return [name for name, arm in run.info.arms.items() if not arm.skills]


def _cosine(choices: Choices, skill: str, expression: str) -> float:
    from skillbench.interventions.direction import unit

    directions, settings = choices.directions, choices.settings.complete()
    made = directions.combine(expression, scale=settings.scale)
    cosines = (unit(made.vectors) * unit(directions[skill].vectors)).sum(dim=1)
    return round(cosines[made.blocks_at(settings.layers)].mean().item(), 4)
