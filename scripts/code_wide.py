"""Measures mean_diff and RePS directions on the suite code-wide, and enters them on the board.

The defaults make the runs behind docs/code-results.md. Each command is printed first, and the same
call resumes. Call it in the root of a clone. It runs the model's code, in the sandbox.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillbench import DirectionSet
from skillbench.cli.batch import entry_commands, run_commands
from skillbench.tasks.code.pairs import DIRECTIONS

STAGES = (
    *("extract", "tune", "mean-diff"),
    *("train", "evolution", "reps", "tune-reps", "reps-tuned"),
    "enter",
)
MEAN_DIFF_ALPHAS = (0.25, 0.5, 0.75, 1)
"""The published strength is 1."""
REPS_ALPHAS = (1, 2, 4)
"""A checkpoint's own strength is 11, which `evolution` tries."""
ENTRIES = {
    "mean-diff": ("tune", "From all training examples, at one strength chosen on validation."),
    "reps": ("evolution", "The last checkpoint of RePS."),
    "reps-tuned": (
        "tune-reps",
        "The last checkpoint of RePS, at one strength chosen on validation.",
    ),
}
"""By the stage that a board ranks: the stage that stands beside it, and a description."""


def commands(stage: str, options: argparse.Namespace) -> Iterator[list[object]]:
    """Those that are still needed. A stage needs only earlier ones, and `train` needs none."""
    output: Path = options.output
    mean_diff, checkpoints = output / "mean-diff.safetensors", output / "checkpoints"
    last_checkpoint = output / "evolution" / "directions.safetensors"
    shared = ["--model", options.model, "--dtype", options.dtype]
    shared += ["--skills", ",".join(options.pairs)]

    def run(study: str, directions: Path, *words: object) -> list[object]:
        items = ["--suite", "code-wide", *["--limit", options.limit] * bool(options.limit)]
        files = ["--directions", directions, "-o", output / stage]
        return ["run", study, *items, *words, *files, *shared]

    def tune(directions: Path, alphas: Sequence[float], layers: object) -> list[object]:
        """Every strength gets every validation item. The signs stay as the directions have them."""
        grid = ["--alphas", ",".join(map(str, alphas)), "--bands", layers, "--no-halve"]
        arms = ",".join(f"{alpha:+g}@{layers}" for alpha in alphas)
        return run("tune", directions, *grid, "--arms", arms, "--no-drift")

    def best_alpha(tuning: str) -> float | None:
        """The one that did best on the average of the pairs."""
        return DirectionSet.load(output / tuning / "tuned.safetensors").metadata.recommended.alpha

    match stage:
        case "extract" if not mean_diff.exists():
            texts = ["--limit", max(2, options.limit or 0)] * bool(options.limit)
            yield ["extract", "--method", "mean_diff", *texts, "-o", mean_diff, *shared]
        case "tune":
            yield tune(mean_diff, MEAN_DIFF_ALPHAS, "50%")
        case "mean-diff":
            yield run("personalization", mean_diff, "--alpha", best_alpha("tune"))
        case "train":
            recipe = ["--steps", max(options.checkpoints), "--batch-size", options.train_batch]
            recipe += ["--limit", options.limit or options.triplets, "--layers", options.block]
            recipe += ["--learning-rate", options.learning_rate]
            yield ["train", "--method", "reps", *recipe, "-o", checkpoints, *shared]
        case "evolution":
            yield run("evolution", checkpoints, "--steps", ",".join(map(str, options.checkpoints)))
        case "reps":
            yield run("personalization", last_checkpoint)
        case "tune-reps":
            yield tune(last_checkpoint, REPS_ALPHAS, options.block)
        case "reps-tuned":
            arms = ["--arms", "named,own,random"]
            yield run("personalization", last_checkpoint, "--alpha", best_alpha("tune-reps"), *arms)
        case "enter":
            for run_name, (evidence, about) in ENTRIES.items():
                name, runs = f"{run_name}-{options.name}", [output / run_name, output / evidence]
                model, rerun = options.model, options.rerun
                yield from entry_commands(name, runs, about, model, rerun, options.board)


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
    add("--checkpoints", nargs="+", type=int, default=[5, 20, 60], help="RePS steps to score")
    add("--train-batch", type=int, default=1, help="triplets in a step of RePS")
    add("--triplets", type=int, default=30, help="for each pair, in RePS")
    add("--block", type=int, default=14, help="the one that RePS steers")
    add("--learning-rate", type=float, default=0.002, help="RePS's; it must suit the model")
    add("--limit", type=int, help="items and training texts for each pair, for a trial")
    add("--name", default="granite-wide", help="ends the entries' names")
    add("--rerun", type=int, default=30, help="responses that an entry's mark rests on")
    add("--board", type=Path, default=Path("leaderboard"), help="holds submissions/ and marks/")
    options = parser.parse_args()
    for stage in STAGES:
        if stage in options.stages:
            run_commands(commands(stage, options))
