"""`skillbench extract`."""

import shlex
import shutil
import sys
from typing import Annotated

from typer import Context, Option

from skillbench.cli import options
from skillbench.cli.push import push_in_words
from skillbench.defaults import DEFAULT_MODEL
from skillbench.tasks.inputs.files import check_writable
from skillbench.tasks.inputs.nouns import counted

Data = Annotated[
    str | None,
    Option(
        help="math, code, maze, a folder that synthesize wrote, or your own file of labelled "
        "texts, pairs, or questions and answers.  [default: what the skills belong to]"
    ),
]
Names = Annotated[
    str | None,
    Option(
        metavar="A,B",
        help="Math skills, code pairs, math, atomic, composite, code, or the data's labels.  "
        "[default: all of the data; else math]",
    ),
]
Limit = Annotated[
    int | None,
    Option(
        min=1, help="Training texts for each skill or class.  [default: 500 for math; else all]"
    ),
]


def extract(
    context: Context,
    output: options.Output,
    model: options.Model = DEFAULT_MODEL,
    method: Annotated[
        str | None,
        Option(
            help="pca, mean_diff, random, or another package's. Code pairs always take mean_diff.  "
            "[default: pca for math; else mean_diff]"
        ),
    ] = None,
    data: Data = None,
    columns: options.Columns = None,
    skills: Names = None,
    limit: Limit = None,
    labelled: Annotated[
        bool, Option("--labelled", help="Name the approach in the text of a code solution.")
    ] = False,
    add_to: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Also write the directions of this file, Hub address or default."
        ),
    ] = None,
    seed: Annotated[int, Option(help="Which draw the random method makes.")] = 0,
    alpha: options.Alpha = None,
    scale: options.Scale = None,
    layers: options.Layers = None,
    positions: options.Positions = None,
    operation: options.Operation = None,
    revision: options.Revision = "main",
    dtype: options.Dtype = "auto",
    device: options.Device = "auto",
    device_map: options.DeviceMap = None,
    batch_size: options.BatchSize = None,
    ray: options.Ray = None,
    vllm: options.Vllm = None,
) -> None:
    """Extract a direction for each math skill, code pair, or class or skill of your own data.

    It reads the training split. The steering options become the file's recommendation. If it is
    interrupted, the same command resumes from OUTPUT.partial.
    """
    check_writable(output := output.expanduser())

    from skillbench.engine import open_engine
    from skillbench.exchange import open_directions
    from skillbench.extraction.datasets import find_datasets
    from skillbench.extraction.methods import find_method
    from skillbench.extraction.skills import extract_from
    from skillbench.interventions.settings import Settings
    from skillbench.interventions.steering import intervention_of
    from skillbench.models.spec import ModelSpec

    if method is not None:
        find_method(method)
    recommended = Settings.parse(
        alpha=alpha, scale=scale, layers=layers, positions=positions, operation=operation
    )
    old = None if add_to is None else open_directions(add_to, model, revision=revision)
    names = None if skills is None else options.split(skills)
    datasets = find_datasets(data, names, limit=limit, labelled=labelled, columns=columns)
    for dataset in datasets:
        dataset.check_distinct()
    spec = ModelSpec(model, revision, dtype, device, device_map)
    cache = output.with_name(f"{output.name}.partial")
    directions = extract_from(
        open_engine(spec, batch_size=batch_size, ray=ray, vllm=vllm),
        datasets,
        method,
        seed=seed,
        recommended=recommended,
        add_to=old,
        revision=revision,
        cache=cache,
        command=shlex.join(["skillbench", *context.obj]),
    )
    directions.save(output)
    shutil.rmtree(cache)
    print(f"Wrote {counted(len(directions), 'direction')} to {output}", file=sys.stderr)
    made = [directions[name] for dataset in datasets for name in dataset.contrasts]
    push = push_in_words(map(intervention_of, made))
    print(f"At the recommended settings, steering pushes by {push}.", file=sys.stderr)
