"""Measures mean_diff and RePS directions on the suite code-wide.

Each stage is one `skillbench` command, which is printed first. Running it again resumes. It runs
the code that the model writes, in the sandbox.
"""

import argparse
from pathlib import Path

from skillbench.cli.batch import run_commands
from skillbench.tasks.code.pairs import DIRECTIONS

STAGES = ("extract", "mean-diff", "train", "evolution", "reps")


def commands(options: argparse.Namespace) -> dict[str, list[object]]:
    """By stage. A stage needs only earlier ones, and `train` needs none."""
    mean_diff, trained = options.output / "mean-diff.safetensors", options.output / "checkpoints"
    last_checkpoint = options.output / "evolution" / "directions.safetensors"
    steps = ",".join(map(str, options.checkpoints))
    recipe = ["--steps", max(options.checkpoints), "--batch-size", options.train_batch]
    texts = ["--limit", max(2, options.limit or 0)] * bool(options.limit)
    items = ["--limit", options.limit] * bool(options.limit)

    def run(study: str, directions: Path, name: str) -> list[object]:
        files = ["--directions", directions, "-o", options.output / name]
        return ["run", study, "--suite", "code-wide", *items, *files]

    stages: dict[str, list[object]] = {
        "extract": ["extract", "--method", "mean_diff", *texts, "-o", mean_diff],
        "mean-diff": run("personalization", mean_diff, "mean-diff"),
        "train": ["train", "--method", "reps", *recipe, *texts, "-o", trained],
        "evolution": [*run("evolution", trained, "evolution"), "--steps", steps],
        "reps": run("personalization", last_checkpoint, "reps"),
    }
    if mean_diff.exists():
        del stages["extract"]
    shared = ["--model", options.model, "--dtype", options.dtype]
    shared += ["--skills", ",".join(options.pairs)]
    return {name: [*words, *shared] for name, words in stages.items() if name in options.stages}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, help="a folder for the directions and runs")
    add("--model", default="ibm-granite/granite-4.0-350m", help="a name on the Hub, or a folder")
    add("--dtype", default="float32", help="bfloat16 rounds away some weak steering")
    add("--pairs", nargs="+", choices=DIRECTIONS, default=DIRECTIONS, metavar="PAIR", help="to run")
    add("--stages", nargs="+", choices=STAGES, default=STAGES, help="they run in this order")
    add("--checkpoints", nargs="+", type=int, default=[10, 50, 200], help="RePS steps to score")
    add("--train-batch", type=int, default=1, help="triplets in a step of RePS")
    add("--limit", type=int, help="items and training texts for each pair, for a trial")
    run_commands(commands(parser.parse_args()).values())
