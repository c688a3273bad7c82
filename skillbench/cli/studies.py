"""`skillbench run`: the options that all studies share, and how one is carried out."""

import inspect
import logging
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from skillbench.cli import options
from skillbench.defaults import DEFAULT_MODEL
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import check_writable, response_cache
from skillbench.tasks.protocols import find_protocol

if TYPE_CHECKING:
    from skillbench.engine import Cache
    from skillbench.leaderboard.runs.folder import Run
    from skillbench.studies.plan import Choices, Plan
    from skillbench.studies.runner import Experiment
    from skillbench.tasks.suite import Suite


@dataclass(frozen=True, kw_only=True)
class Shared:
    context: Context
    output: Annotated[
        Path, Option("--output", "-o", help="The run folder. The same command resumes it.")
    ]
    model: options.Model = DEFAULT_MODEL
    directions: options.Directions = "default"
    protocol: options.Protocol = "lite"
    suite: Annotated[
        str | None, Option(help="Such as code-wide, or another package's.  [default: the study's]")
    ] = None
    data: options.Data = None
    columns: options.Columns = None
    skills: options.Skills = None
    arms: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="These arms and base, such as own,random,prompt,8_shot,own+8_shot,lora.  "
            "[default: the study's]",
        ),
    ] = None
    prompt: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=FILE",
            help="An arm with your own system prompt, or with a template that holds {question} "
            "or {prompt}; can be repeated.",
        ),
    ] = None
    limit: Annotated[
        int | None, Option(min=1, help="Items for each skill.  [default: the protocol's]")
    ] = None
    seed: Annotated[int, Option(help="0 is the benchmark; any other deals the splits anew.")] = 0
    alpha: options.Alpha = None
    scale: options.Scale = None
    layers: options.Layers = None
    positions: options.Positions = None
    operation: options.Operation = None
    revision: options.Revision = "main"
    dtype: options.Dtype = "auto"
    device: options.Device = "auto"
    device_map: options.DeviceMap = None
    batch_size: options.BatchSize = None
    ray: options.Ray = None
    vllm: options.Vllm = None
    cache: Annotated[bool, Option(help="Reuse the responses of earlier runs.")] = True
    format: options.Format = "text"
    as_json: options.Json = False

    def choices(self) -> "Choices":
        from skillbench.exchange import open_directions
        from skillbench.interventions.settings import Settings
        from skillbench.leaderboard.reports.tables import find_format
        from skillbench.studies.plan import Choices
        from skillbench.tasks.suites import skill_names

        find_format(self.format)
        check_writable(self.output / "run.json")
        suite = self._suite()
        return Choices(
            settings=Settings.parse(
                **{name: getattr(self, name) for name in Settings.model_fields}
            ),
            protocol=find_protocol(self.protocol),
            skills=None if self.skills is None else skill_names(options.split(self.skills), suite),
            directions=open_directions(
                self.directions, self.model, revision=self.revision, layers=self.layers
            ),
            limit=self.limit,
            seed=self.seed,
            suite=suite,
            prompts=_read_prompts(self.prompt or []),
        )

    def _suite(self) -> "Suite | None":
        from skillbench.tasks.suites import find_suite

        if self.data is None:
            if self.columns:
                raise InputError("--columns names the columns of --data; give that too")
            return None if self.suite is None else find_suite(self.suite)
        if self.suite:
            raise InputError("--data is a suite of its own; leave --suite out")
        from skillbench.tasks.own_task import read_task

        return read_task(self.data, self.columns)

    @property
    def report_format(self) -> str:
        return "json" if self.as_json else self.format

    def narrowed(self, plan: "Plan") -> "Plan":
        return plan.narrowed(options.split(self.arms) if self.arms else None)

    def run(self, plan: "Plan") -> "Run":
        run = self.generate(plan, self.output)
        publish(run, self.output, self.report_format)
        return run

    def generate(self, plan: "Plan", folder: Path) -> "Run":
        from skillbench.studies.runner import Experiment

        return self.carry_out(Experiment(self.narrowed(plan)), self.open_cache(), folder)

    def open_cache(self) -> "Cache":
        from skillbench.engine import Cache, open_engine
        from skillbench.models.spec import ModelSpec

        spec = ModelSpec(self.model, self.revision, self.dtype, self.device, self.device_map)
        engine = open_engine(spec, batch_size=self.batch_size, ray=self.ray, vllm=self.vllm)
        return Cache(engine, response_cache() if self.cache else None)

    def carry_out(self, experiment: "Experiment", cache: "Cache", folder: Path) -> "Run":
        logging.getLogger("skillbench.studies").setLevel(logging.INFO)
        command = shlex.join(["skillbench", *self.context.obj])
        return experiment.run_into(folder, cache, revision=self.revision, command=command)


def _read_prompts(given: list[str]) -> dict[str, str]:
    prompts = {}
    for name, _, file in (argument.partition("=") for argument in given):
        if not file or name in prompts:
            raise InputError("give each prompt a name of its own, as --prompt NAME=FILE")
        try:
            prompts[name] = Path(file).expanduser().read_text(encoding="utf-8-sig").strip()
        except OSError as error:
            raise InputError(f"cannot read the prompt {file}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
        if not prompts[name]:
            raise InputError(f"the prompt {file} is empty; write it there")
    return prompts


def publish(run: "Run", folder: Path, format: str) -> None:
    from skillbench.studies import write_report

    print(write_report(run, folder).render(format), end="")
    print(f"Wrote the records, the report and a plot to {folder}", file=sys.stderr)


def study(command: Callable[..., None]) -> Callable[..., None]:
    """Spell a command's first parameter, a `Shared`, out into options."""

    @wraps(command)
    def spelt_out(**given: Any) -> None:
        command(Shared(**{field.name: given.pop(field.name) for field in fields(Shared)}), **given)

    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [*own, *inspect.signature(Shared).parameters.values()]
    spelt_out.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    )
    spelt_out.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spelt_out
