"""`skillbench run STUDY`, for the studies of SkillSet-Math."""

import sys
from dataclasses import replace
from typing import Annotated

from typer import Option

from skillbench.cli import options
from skillbench.cli.studies import Shared
from skillbench.tasks.inputs.errors import InputError, unknown


def steerability(shared: Shared) -> None:
    """Each skill's own direction, against base and three controls."""
    from skillbench.studies.steerability import plan

    shared.run(plan(shared.choices()))


def composition(shared: Shared) -> None:
    """The mix of a composite's parts, against text prompts."""
    from skillbench.studies.composition import plan

    shared.run(plan(shared.choices()))


def interaction(shared: Shared) -> None:
    """Pairs of a composite's parts, together and apart."""
    from skillbench.studies.interaction import plan

    shared.run(plan(shared.choices()))


def arithmetic(
    shared: Shared,
    expression: Annotated[
        list[str] | None,
        Option(
            metavar="SKILL=EXPRESSION",
            help="Such as 'long_division=a - b + c'; can be repeated.  [default: three analogies]",
        ),
    ] = None,
) -> None:
    """An expression in place of a skill's own direction."""
    from skillbench.studies.arithmetic import plan

    pairs = [text.partition("=") for text in expression or []]
    if not all(equals for _, equals, _ in pairs):
        raise InputError("an expression needs its target; write SKILL=EXPRESSION")
    shared.run(plan(shared.choices(), {skill.strip(): text.strip() for skill, _, text in pairs}))


def tune(
    shared: Shared,
    alphas: Annotated[
        str,
        Option(metavar="A,B", help="Strengths, each tried with both signs.  [default: by scale]"),
    ] = "",
    bands: Annotated[
        str, Option(metavar="A,B", help="Values of --layers to try.  [default: three bands]")
    ] = "",
    likelihood: Annotated[
        bool, Option(help="Choose by the answers' log-likelihood, which generates nothing.")
    ] = False,
    halve: Annotated[
        bool, Option(help="Drop the worse half of the settings after 5, 10, 20 items.")
    ] = True,
    max_drift: Annotated[
        float | None, Option(help="Choose no setting that drifts by more nats a token.")
    ] = None,
    drift: options.Drift = True,
) -> None:
    """Choose strength, sign and blocks on validation items.

    Writes a copy of the directions with the best settings to OUTPUT/tuned.safetensors.
    """
    from skillbench.studies.tune import grid, plan, tuned

    try:
        strengths = list(map(float, options.split(alphas)))
    except ValueError:
        raise InputError(f"cannot read --alphas {alphas!r}; give numbers, such as 1,2,4") from None
    choices = shared.choices()
    search = plan(
        choices,
        alphas=strengths,
        bands=options.split(bands),
        likelihood=likelihood,
        halve=halve,
        drift=drift,
        max_drift=max_drift,
    )
    grid(shared.narrowed(search).arms)  # an empty one fails now, not after generating
    tuned(shared.run(search), choices.directions).save(path := shared.output / "tuned.safetensors")
    print(f"Wrote the tuned directions to {path}", file=sys.stderr)


def transfer(
    shared: Shared,
    select: Annotated[
        str, Option(help="An expression, or own: the composition of the 16 atomic skills.")
    ] = "own",
) -> None:
    """GSM8K and MATH-500: steering against 0 to 4 examples."""
    from skillbench.studies.transfer import plan

    shared.run(plan(shared.choices(), select))


def reworded(shared: Shared) -> None:
    """The test facts, in phrasings that no training item has."""
    from skillbench.studies.robustness import plan

    shared.run(plan(shared.choices(), "reworded"))


def harder(shared: Shared) -> None:
    """One more digit, or a longer list, than any training item has."""
    from skillbench.studies.robustness import plan

    shared.run(plan(shared.choices(), "harder"))


def side_effects(
    shared: Shared,
    other_skills: Annotated[
        str,
        Option(
            help="Measure each direction on the other skills by likelihood, generation or none."
        ),
    ] = "likelihood",
) -> None:
    """Drift and fluency on everyday prompts, and the effect on other skills."""
    from skillbench.studies.side_effects import plan, with_drift

    measures = {"likelihood": "likelihood", "generation": "response", "none": None}
    if other_skills not in measures:
        raise unknown("measure", other_skills, measures)
    planned = shared.narrowed(plan(shared.choices(), matrix=measures[other_skills]))
    replace(shared, arms=None).run(with_drift(planned))


COMMANDS = (
    steerability,
    composition,
    interaction,
    arithmetic,
    tune,
    transfer,
    reworded,
    harder,
    side_effects,
)
