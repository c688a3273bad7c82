"""`skillbench compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from skillbench.cli import options


def compare(
    run_a: Annotated[Path, Argument(help="The baseline: a run folder, or lm-eval's output.")],
    run_b: Annotated[Path, Argument(help="The new run, in either form.")],
    arm: Annotated[
        str | None, Option(help="The arm to compare.  [default: the only steered one]")
    ] = None,
    baseline_arm: Annotated[
        str | None, Option(help="RUN_A's arm, if it is another.  [default: the same]")
    ] = None,
    metric: Annotated[
        str | None, Option(help="Such as acc_lenient.  [default: the suite's headline]")
    ] = None,
    skills: options.Skills = None,
    margin: Annotated[
        float, Option(help="A drop of up to this many points (nats, for logprob) is tolerated.")
    ] = 0.0,
    detect: Annotated[
        float | None, Option(help="Fail if the sample is too small to show a drop of this size.")
    ] = None,
    format: options.Format = "text",
    as_json: options.Json = False,
) -> None:
    """Exit 1 if RUN_B is significantly worse than RUN_A. It needs no model.

    The gate is one paired, one-sided test on the average over skills. If two judges scored the
    same responses, it prints their agreement instead.
    """
    from skillbench.leaderboard.reports.run_comparison import compare_runs
    from skillbench.leaderboard.runs.lm_eval_output import open_run
    from skillbench.tasks.suites import skill_names

    baseline, new = open_run(run_a), open_run(run_b)
    chosen = None if skills is None else options.split(skills)
    if chosen is not None and not (chosen and new.info.items.source):
        chosen = skill_names(chosen)
    report, passed = compare_runs(
        baseline,
        new,
        arm=arm,
        baseline_arm=baseline_arm,
        metric=metric,
        skills=chosen,
        margin=margin,
        detect=detect,
    )
    print(report.render("json" if as_json else format), end="")
    if not passed:
        raise Exit(1)
