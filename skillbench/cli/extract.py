"""`skillbench extract`."""

import shlex
import shutil
import sys
from typing import Annotated

from typer import Context, Option

from skillbench.cli import options
from skillbench.defaults import DEFAULT_MODEL
from skillbench.tasks.files import check_writable


def extract(
    context: Context,
    output: options.Output,
    model: options.Model = DEFAULT_MODEL,
    method: Annotated[str, Option(help="pca, mean_diff or random.")] = "pca",
    skills: options.Skills = None,
    limit: Annotated[int, Option(min=1, help="Training texts for each skill.")] = 500,
    seed: Annotated[int, Option(help="Which draw the random method makes.")] = 0,
    alpha: options.Alpha = None,
    scale: options.Scale = None,
    layers: options.Layers = None,
    positions: options.Positions = None,
    revision: options.Revision = "main",
    dtype: options.Dtype = "auto",
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
    batch_size: options.BatchSize = None,
    ray: options.Ray = None,
) -> None:
    """Extract a direction for each math skill.

    It reads the training split. The steering options become the file's recommendation. If it is
    interrupted, the same command resumes from OUTPUT.partial.
    """
    names = options.listed(skills)
    check_writable(output := output.expanduser())

    from skillbench import extraction
    from skillbench.engine import open_engine
    from skillbench.models import ModelSpec
    from skillbench.settings import Settings

    extraction.find_method(method)
    recommended = Settings.parse(alpha=alpha, scale=scale, layers=layers, positions=positions)
    spec = ModelSpec(model, revision, dtype, device, device_map)
    cache = output.with_name(f"{output.name}.partial")
    directions = extraction.extract(
        open_engine(spec, batch_size=batch_size, ray=ray),
        method,
        skills=names,
        limit=limit,
        seed=seed,
        recommended=recommended,
        revision=revision,
        cache=cache,
        command=shlex.join(["skillbench", *context.obj]),
    )
    directions.save(output)
    shutil.rmtree(cache)
    print(f"Wrote {len(directions)} directions to {output}", file=sys.stderr)
