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
from skillbench.tasks.inputs.files import check_writable, response_cache
from skillbench.tasks.protocols import find_protocol

if TYPE_CHECKING:
    from skillbench.leaderboard.runs.folder import Run
    from skillbench.studies.plan import Choices, Plan


@dataclass(frozen=True, kw_only=True)
class Shared:
    context: Context
    output: Annotated[
        Path, Option("--output", "-o", help="The run folder. The same command resumes it.")
    ]
    model: options.Model = DEFAULT_MODEL
    directions: options.Directions = "default"
    protocol: options.Protocol = "lite"
    skills: options.Skills = None
    arms: Annotated[
        str | None, Option(metavar="A,B", help="Only these arms, and base.  [default: all]")
    ] = None
    limit: Annotated[
        int | None, Option(min=1, help="Items for each skill.  [default: the protocol's]")
    ] = None
    seed: Annotated[int, Option(help="0 is the benchmark; any other gives fresh items.")] = 0
    alpha: options.Alpha = None
    scale: options.Scale = None
    layers: options.Layers = None
    positions: options.Positions = None
    revision: options.Revision = "main"
    dtype: options.Dtype = "auto"
    device: options.Device = "auto"
    device_map: options.DeviceMap = None
    batch_size: options.BatchSize = None
    ray: options.Ray = None
    cache: Annotated[bool, Option(help="Reuse the responses of earlier runs.")] = True
    format: options.Format = "text"
    as_json: options.Json = False

    def choices(self) -> "Choices":
        from skillbench.exchange import open_directions
        from skillbench.interventions.settings import Settings
        from skillbench.leaderboard.reports.tables import find_format
        from skillbench.studies.plan import Choices

        find_format(self.format)
        check_writable(self.output / "run.json")
        return Choices(
            settings=Settings.parse(
                alpha=self.alpha, scale=self.scale, layers=self.layers, positions=self.positions
            ),
            protocol=find_protocol(self.protocol),
            skills=options.listed(self.skills),
            directions=open_directions(
                self.directions, self.model, revision=self.revision, layers=self.layers
            ),
            limit=self.limit,
            seed=self.seed,
        )

    def narrowed(self, plan: "Plan") -> "Plan":
        return plan.narrowed(options.split(self.arms) if self.arms else None)

    def run(self, plan: "Plan") -> "Run":
        run = self.generate(plan, self.output)
        publish(run, self.output, "json" if self.as_json else self.format)
        return run

    def generate(self, plan: "Plan", folder: Path) -> "Run":
        from skillbench.engine import open_engine
        from skillbench.engine.cache import Cache
        from skillbench.models.spec import ModelSpec
        from skillbench.studies.runner import Experiment, logger

        experiment = Experiment(self.narrowed(plan))
        logger.setLevel(logging.INFO)
        spec = ModelSpec(self.model, self.revision, self.dtype, self.device, self.device_map)
        engine = open_engine(spec, batch_size=self.batch_size, ray=self.ray)
        return experiment.run_into(
            folder,
            Cache(engine, response_cache() if self.cache else None),
            revision=self.revision,
            command=shlex.join(["skillbench", *self.context.obj]),
        )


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
