"""Repeats the published study on Qwen3, under the paper protocol and so with thinking on.

Each step is one `skillbench` command, which is printed first. Running it again resumes. It runs
the code that the models write, in the sandbox.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from skillbench.cli.batch import run_commands
from skillbench.tasks.code.pairs import DIRECTIONS

MATH = ("steerability", "composition", "tune", "interaction", "arithmetic")
CODE = ("personalization", "evolution")
PUBLISHED = {
    "Qwen/Qwen3-0.6B": (*MATH, "transfer", *CODE),
    "Qwen/Qwen3-1.7B": ("transfer", *CODE),
    "Qwen/Qwen3-4B": ("transfer",),
    "Qwen/Qwen3-8B": ("transfer",),
    "Qwen/Qwen3-14B": ("transfer",),
}
EXTRAS = {"tune": ["--layers", "50%"], "personalization": ["--execute"]}


def commands(model: str, options: argparse.Namespace) -> Iterator[list[object]]:
    folder = options.output / Path(model).name
    studies = options.studies or PUBLISHED.get(model, PUBLISHED["Qwen/Qwen3-0.6B"])
    shared = ["--model", model, "--dtype", options.dtype]
    few = ["--limit", options.limit] * bool(options.limit)
    texts = ["--limit", max(2, options.limit or 0)] * bool(options.limit)
    directions, trained = folder / "directions.safetensors", folder / "reps"
    if not directions.exists():
        skills = "math,code" if "personalization" in studies else "math"
        yield ["extract", *shared, *texts, "--skills", skills, "-o", directions]
    for study in studies:
        if study == "evolution":
            pairs = ["--skills", ",".join(options.pairs)]
            steps = ["--steps", options.steps]
            yield ["train", "--method", "reps", *shared, *texts, *pairs, *steps, "-o", trained]
            source = [trained, *pairs]
        else:
            source = [directions, *EXTRAS.get(study, [])]
        run = ["run", study, *shared, *few, "--protocol", "paper"]
        yield [*run, "--directions", *source, "-o", folder / study]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for the runs")
    parser.add_argument("--models", nargs="+", default=[*PUBLISHED], help="default: all five")
    parser.add_argument(
        "--studies", nargs="+", choices=[*MATH, "transfer", *CODE], help="default: as published"
    )
    parser.add_argument("--pairs", nargs="+", default=DIRECTIONS, help="for evolution")
    parser.add_argument("--steps", type=int, default=200, help="of training, for evolution")
    parser.add_argument("--limit", type=int, help="items and training texts for each skill")
    parser.add_argument("--dtype", default="auto", help="bfloat16 rounds away some weak steering")
    options = parser.parse_args()
    for model in options.models:
        run_commands(commands(model, options))
