"""Makes the runs behind docs/results.md, on three model families, and enters them on the board.

Each stage's size and skills were fixed before it ran. scripts/claims.py says which entry speaks
for each family. Call this in the root of a clone. The same call resumes, and passes over an entry
that is there already; to make those again, name an empty `--board`.
"""

import argparse
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from skillbench.cli.batch import entry_commands, run_commands
from skillbench.tasks.math import ATOMIC

SMOLLM2 = "HuggingFaceTB/SmolLM2-360M-Instruct"
GRANITE = "ibm-granite/granite-4.0-350m"
OLMO = "allenai/OLMo-2-0425-1B-Instruct"

EIGHT_SKILLS, FOUR_SKILLS = ",".join(ATOMIC[1::2]), ",".join(ATOMIC[3::4])
FEW = "--limit 10"
"""Items for each skill, where the study's gain is so large that ten can rule it out."""
MIXES = "--arms vec,random,other,prompt,txt_c,txt_cot"


@dataclass(frozen=True)
class Stage:
    model: str
    minutes: int
    """An estimate for two CPU cores."""
    about: str
    commands: tuple[str, ...]
    """In these, {out} is the folder of all stages, and {here} is this one's own."""
    entered: tuple[str, ...] = ()
    """The folders of {here} that make up its entry."""
    rerun: int = 50
    """Responses of each of the entry's runs. In all they come to 100 or more."""


def trained(model: str, minutes: int, skills: str = "atomic", size: str = "") -> Stage:
    commands = (
        f"train --recipe deep --skills {skills} -o {{here}}",
        f"audit --directions {{here}}/directions.safetensors {size} -o {{here}}/audit",
    )
    return Stage(model, minutes, "Trained by the recipe deep.", commands, ("audit",), rerun=25)


_PCA, _GRANITE_PCA = "{here}/pca.safetensors", "{out}/pca-granite/pca.safetensors"
STAGES = {
    "deep-granite": trained(GRANITE, 45),
    "deep-360m": trained(SMOLLM2, 45),
    "pca-granite": Stage(
        GRANITE,
        60,
        "The published recipe, on ten items a skill.",
        (
            f"extract --limit 50 -o {_PCA}",
            f"audit --directions {_PCA} {FEW} -o {{here}}/audit",
            f"run composition --directions {_PCA} {FEW} {MIXES} -o {{here}}/composition",
        ),
        ("audit", "composition"),
        rerun=20,
    ),
    "pca-olmo": Stage(
        OLMO,
        25,
        "The published recipe, on ten items of each atomic skill.",
        (
            f"extract --skills atomic --limit 50 -o {_PCA}",
            f"run steerability --directions {_PCA} --skills atomic {FEW} --arms own,random "
            "-o {here}/steerability",
        ),
        ("steerability",),
        rerun=100,
    ),
    "deep-olmo": trained(OLMO, 70, EIGHT_SKILLS, "--limit 15"),
    "joint-granite": Stage(
        GRANITE,
        50,
        "Atomic directions that were trained together, so that their mixes solve 12 composites.",
        (
            "train --method joint --recipe deep -o {here}",
            f"run composition --directions {{here}}/directions.safetensors {MIXES} "
            "-o {here}/composition",
        ),
        ("composition",),
    ),
    "pca-granite-transfer": Stage(
        GRANITE,
        45,
        "The directions of pca-granite, composed, on the first 200 items of GSM8K.",
        (
            f"run transfer --directions {_GRANITE_PCA} --skills gsm8k --limit 200 "
            "-o {here}/transfer",
        ),
        ("transfer",),
        rerun=100,
    ),
    "pca-granite-tuned": Stage(
        GRANITE,
        50,
        "The directions of pca-granite, tuned by score on validation, on ten items a skill.",
        (
            f"run tune --directions {_GRANITE_PCA} --scale residual --alphas 0.01,0.03 "
            f"--bands 50% {FEW} -o {{here}}/tune",
            f"audit --directions {{here}}/tune/tuned.safetensors {FEW} -o {{here}}/audit",
        ),
        ("audit", "tune"),
        rerun=25,
    ),
    "pca-360m": Stage(
        SMOLLM2,
        15,
        "The published recipe, audited on the atomic skills.",
        ("audit --directions default --skills atomic -o {here}/audit",),
        ("audit",),
        rerun=25,
    ),
    "pca-360m-mixes": Stage(
        SMOLLM2,
        35,
        "The published recipe, composed, on ten items of each composite.",
        (f"run composition --directions default {FEW} {MIXES} -o {{here}}/composition",),
        ("composition",),
        rerun=100,
    ),
    "lora-granite": Stage(
        GRANITE,
        15,
        "The directions of deep-granite, beside adapters that learnt from the same examples.",
        (
            "run steerability --directions {out}/deep-granite/directions.safetensors "
            f"--skills {FOUR_SKILLS} --arms own,random,lora -o {{here}}/steerability",
        ),
    ),
}


def commands(name: str, stage: Stage, output: Path, board: Path) -> Iterator[list[object]]:
    """Those that are still needed. Each is decided on once the one before it has run."""
    here = output / name
    if not (board / "submissions" / name).exists():
        for command in stage.commands:
            words = [word.format(out=output, here=here) for word in shlex.split(command)]
            if not (words[0] == "extract" and Path(words[-1]).exists()):
                yield [*words, "--model", stage.model, "--dtype", "float32"]
    if runs := [here / folder for folder in stage.entered]:
        yield from entry_commands(name, runs, stage.about, stage.model, stage.rerun, board)


if __name__ == "__main__":
    costs = ", ".join(f"{name} ({stage.minutes})" for name, stage in STAGES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"Stages, with their estimated minutes on two cores: {costs}."
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, help="a folder for the directions and runs")
    add("--stages", nargs="+", choices=STAGES, default=STAGES, metavar="STAGE", help="default: all")
    add("--board", type=Path, default=Path("leaderboard"), help="holds submissions/ and marks/")
    options = parser.parse_args()
    for name in options.stages:
        run_commands(commands(name, STAGES[name], options.output, options.board))
