"""`skillbench submit`."""

import logging
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from skillbench.cli import options
from skillbench.defaults import DEFAULT_MODEL
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.protocols import find_protocol

if TYPE_CHECKING:
    from skillbench.interventions.direction_set import DirectionSet
    from skillbench.leaderboard.runs.folder import Run

_SETTINGS = ("alpha", "scale", "layers", "positions", "operation")
_FIXED_BY_A_RUN = (
    "studies",
    "suite",
    "protocol",
    "skills",
    "limit",
    *_SETTINGS,
    "revision",
    "dtype",
)


def submit(
    context: Context,
    runs: Annotated[
        list[Path] | None,
        Argument(help="Folders of runs, of an audit or of lm-eval. With none, all is run."),
    ] = None,
    *,
    name: Annotated[str, Option(help="The entry's name, and its folder's.")],
    author: Annotated[list[str], Option(help="Who made the directions; can be repeated.")],
    licence: Annotated[str, Option("--licence", "--license", help="That of the directions.")],
    method: Annotated[
        str | None, Option(help="How they were made.  [default: what their file says]")
    ] = None,
    link: Annotated[str | None, Option(metavar="URL", help="A paper or repository.")] = None,
    description: Annotated[str | None, Option(help="A few sentences for the entry's page.")] = None,
    trained_on: Annotated[
        str | None, Option(help="Their training split or data.  [default: what their file says]")
    ] = None,
    directions: Annotated[
        str | None,
        Option(help="A file, hf://OWNER/REPO/FILE, default or trained.  [default: the run's]"),
    ] = None,
    model: Annotated[
        str | None,
        Option(help=f"A Hub name or folder.  [default: the run's, or {DEFAULT_MODEL}]"),
    ] = None,
    studies: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="Of steerability, composition, transfer and personalization.  "
            "[default: all that the directions allow]",
        ),
    ] = None,
    suite: Annotated[
        str | None, Option(help="code-wide enters that board.  [default: each study's own]")
    ] = None,
    audit: Annotated[
        bool,
        Option(help="Add the best prompt, other, reworded and harder items, and side effects."),
    ] = True,
    protocol: options.Protocol = "lite",
    skills: options.Skills = None,
    limit: Annotated[
        int | None, Option(min=1, help="Items for each skill.  [default: the protocol's]")
    ] = None,
    alpha: options.Alpha = None,
    scale: options.Scale = None,
    layers: options.Layers = None,
    positions: options.Positions = None,
    operation: options.Operation = None,
    revision: options.Revision = "main",
    dtype: Annotated[
        str, Option(help="auto is that of the board that it joins, or else float32 on a CPU.")
    ] = "auto",
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
    batch_size: options.BatchSize = None,
    ray: options.Ray = None,
    vllm: options.Vllm = None,
    submissions: Annotated[Path, Option(help="The folder of entries.")] = Path(
        "leaderboard/submissions"
    ),
    marks: Annotated[Path, Option(help="The folder of marks.")] = Path("leaderboard/marks"),
) -> None:
    """Make a leaderboard entry that is ready to commit.

    It first runs whatever the boards and the audit still need. The same command resumes that.
    """
    from skillbench.engine import Backend, open_engine
    from skillbench.exchange import open_directions
    from skillbench.interventions.settings import Settings
    from skillbench.leaderboard.entries import Card, pack
    from skillbench.leaderboard.entries.built_ins import check_built_in
    from skillbench.leaderboard.entries.contents import check_name
    from skillbench.leaderboard.entries.neighbours import Neighbours
    from skillbench.leaderboard.entries.origins import Described, directions_used
    from skillbench.leaderboard.entries.writer import check_vacant, filled_in
    from skillbench.leaderboard.runs.folder import run_folders
    from skillbench.leaderboard.runs.lm_eval_output import open_run
    from skillbench.models.spec import ModelSpec
    from skillbench.studies.plan import Choices
    from skillbench.submission.completion import Completion
    from skillbench.submission.missing_runs import from_runs, from_scratch
    from skillbench.tasks.suites import find_suite

    check_name(name)
    check_vacant(folder := submissions / name)
    given = {each: open_run(each) for path in runs or [] for each in run_folders(path) or [path]}
    for run in given.values():
        check_built_in(run.info)
    if given:
        _refuse_choices(context)
        model, revision, layers = _as_run(list(given.values()), model)
    model, source = model or DEFAULT_MODEL, directions or _copy_in(given)
    direction_set = open_directions(source, model, revision=revision, layers=layers)
    alone = [each for run in given.values() for each in run.flattened()]
    if given:
        ready, pending = from_runs(alone, direction_set, audit=audit)
    else:
        choices = Choices(
            direction_set,
            Settings.parse(**{setting: context.params[setting] for setting in _SETTINGS}),
            find_protocol(protocol),
            options.listed(skills),
            limit,
            suite=find_suite(suite) if suite else None,
        )
        ready, pending = [], from_scratch(choices, options.split(studies or ""), audit=audit)
    planned: list[Described] = [run.info for run in ready]
    planned += [run.experiment.plan for run in pending]
    used = directions_used(planned, list(direction_set))
    methods = dict.fromkeys(map(direction_set.metadata.method_of, used))
    if not (method := method or ", ".join(filter(None, methods))):
        raise InputError("the direction file does not say how it was made; give --method")
    about = {"name": name, "method": method, "authors": author, "link": link, "licence": licence}
    declared = {"hub": _hub_address(source, direction_set), "split": trained_on}
    card = Card.parse(about | {"description": description, "directions": declared})

    def load(spec: ModelSpec) -> Backend:
        backend = open_engine(spec, batch_size=batch_size, ray=ray, vllm=vllm)
        if audit:  # a back end that cannot measure drift says so now, not after the other runs
            list(backend.stream_divergences([]))
        return backend

    with TemporaryDirectory() as scratch:
        direction_set.save(file := Path(scratch, "directions.safetensors"))
        card = filled_in(card, file, planned)  # a wrong card fails now, not after generating
        logging.getLogger("skillbench.studies").setLevel(logging.INFO)
        spec = ModelSpec(model, revision, dtype, device, device_map)
        command = shlex.join(["skillbench", *context.obj])
        completion = Completion(spec, load, Neighbours(submissions, marks), alone, command)
        made = [*ready, *map(completion.complete, pending)]
        pack(completion.audited(made, direction_set) if audit else made, file, card, folder)
    print(folder)
    print("Commit that folder, and nothing else, in a pull request.", file=sys.stderr)


def _refuse_choices(context: Context) -> None:
    for option in context.command.params:
        if option.name in _FIXED_BY_A_RUN and context.params[option.name] != option.default:
            raise InputError(f"a run has its own --{option.name}; leave out that, or the runs")


def _as_run(runs: "list[Run]", model: str | None) -> tuple[str, str, str | None]:
    """The model, revision and blocks with which another tool's file converts as it did then."""
    info = next((run.info for run in runs if run.info.steering), runs[0].info)
    layers = next((arm.settings.get("layers") for arm in info.arms.values() if arm.select), None)
    if model and Path(model).name not in (Path(run.info.setup.model).name for run in runs):
        raise InputError(f"the runs are of {info.setup.model}, not {model}; leave --model out")
    return model or info.setup.model, info.setup.revision or "main", layers


def _copy_in(runs: "dict[Path, Run]") -> str:
    """Other studies may have run other directions, as `tune` runs the untuned ones."""
    from skillbench.leaderboard.entries import RANKED
    from skillbench.leaderboard.runs.folder import DIRECTIONS

    for path, run in runs.items():
        if run.info.study in RANKED and (path / DIRECTIONS).is_file():
            return str(path / DIRECTIONS)
    raise InputError(f"give --directions, or the folder of a run of {', '.join(RANKED)}")


def _hub_address(source: str, directions: "DirectionSet") -> str | None:
    """Another tool's file on the Hub is converted, so the entry needs its own copy."""
    from skillbench.exchange.sources import locate

    hosted = source.startswith("hf://") and locate(source).read_bytes() == directions.to_bytes()
    return source if hosted else None
