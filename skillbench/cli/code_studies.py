"""`skillbench run STUDY` for the studies of SkillSet-Code, and `skillbench rejudge`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from skillbench.cli import options
from skillbench.cli.judge import BaseUrl, Judge, JudgeModel, Workers, llm_judge
from skillbench.cli.studies import Shared, publish
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import check_writable, write_whole

if TYPE_CHECKING:
    from skillbench.leaderboard.runs.folder import Run

Execute = Annotated[
    bool,
    Option(
        "--execute",
        help="Run the model's code in the sandbox, for the pass rate. code-wide always does.",
    ),
]

_GENERATED = ".structural"
"""Where a run waits, inside its folder, for the llm judge."""


def personalization(
    shared: Shared,
    execute: Execute = False,
    judge: Judge = "structural",
    judge_model: JudgeModel = None,
    base_url: BaseUrl = None,
    workers: Workers = 8,
) -> None:
    """Steer toward the algorithm that a situation favours."""
    from skillbench.leaderboard.runs.folder import INFO, read_info
    from skillbench.studies.judges import rejudged
    from skillbench.studies.personalization import plan

    llm = llm_judge(judge, judge_model, base_url, workers)
    planned = plan(shared.choices(), execute=execute)
    if llm is None:
        shared.run(planned)
        return
    if (info := shared.output / INFO).exists() and read_info(info).setup.judge != llm.name:
        raise InputError(
            f"{shared.output} holds a run with another judge; "
            "name another folder, or use `skillbench rejudge`"
        )
    run = shared.generate(planned, shared.output / _GENERATED)
    _keep(rejudged(run, llm), shared.output / _GENERATED, shared.output, shared.report_format)


def evolution(
    shared: Shared,
    steps: Annotated[
        str, Option(metavar="A,B", help="The steps to run.  [default: 0 to 10, 15, every tenth]")
    ] = "",
) -> None:
    """Follow a direction through its training.

    --directions names the folder that `skillbench train --method reps` wrote. With
    --suite code-wide, the model's code is run in the sandbox.
    """
    from skillbench.studies.evolution import plan, schedule
    from skillbench.training.trajectory import Trajectories, checkpoint_path

    if not all(step.isdecimal() for step in options.split(steps)):
        raise InputError(f"cannot read --steps {steps!r}; give whole numbers, such as 0,10,200")
    pairs = options.listed(shared.skills)
    trained = Trajectories.find(Path(shared.directions).expanduser(), pairs)
    chosen = schedule(trained.steps, list(map(int, options.split(steps))))
    checkpoints = {step: trained.at(step) for step in chosen}
    one_file = checkpoint_path(next(iter(trained.folders.values())), chosen[-1])
    choices = replace(shared, directions=str(one_file)).choices()
    shared.run(plan(replace(choices, directions=checkpoints[chosen[-1]]), checkpoints))


def rejudge(
    run: Annotated[Path, Argument(help="A run folder, or lm-eval's output with its samples.")],
    output: Annotated[Path, Option("--output", "-o", help="The run folder to write.")],
    judge: Judge = "structural",
    judge_model: JudgeModel = None,
    base_url: BaseUrl = None,
    workers: Workers = 8,
    execute: Execute = False,
    format: options.Format = "text",
    as_json: options.Json = False,
) -> None:
    """Judge a saved run of code again. It generates nothing and needs no model.

    The first judge's verdicts are kept, and the report says how well the two agree.
    """
    from skillbench.leaderboard.reports.tables import find_format
    from skillbench.leaderboard.runs.folder import INFO
    from skillbench.leaderboard.runs.lm_eval_output import open_run
    from skillbench.studies.judges import executed, rejudged

    find_format(format)
    check_writable(output / INFO)
    llm, saved = llm_judge(judge, judge_model, base_url, workers), open_run(run)
    judged = rejudged(executed(saved) if execute else saved, llm)
    _keep(judged, run, output, "json" if as_json else format)


def _keep(run: "Run", source: Path, output: Path, format: str) -> None:
    """Make `output` the folder of a run that was generated in `source`."""
    from skillbench.leaderboard.runs.folder import DIRECTIONS, resuming

    with resuming(output, run.info):
        if (source / DIRECTIONS).is_file():
            write_whole(output / DIRECTIONS, (source / DIRECTIONS).read_bytes())
        run.save(output)
    publish(run, output, format)


COMMANDS = (personalization, evolution)
