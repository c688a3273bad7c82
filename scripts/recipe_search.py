"""Compares training recipes on validation items, changing one setting at a time.

The most accurate wins, unless one that trains faster is within two points of it. No test item is
read. The same call resumes.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillbench.cli.batch import run_commands
from skillbench.engine import Cache, open_engine
from skillbench.exchange import open_directions
from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.reports.tables import FORMATS, Report, Row, Table
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.studies import drift_arm
from skillbench.models.spec import ModelSpec
from skillbench.studies.plan import Choices
from skillbench.studies.runner import Experiment
from skillbench.studies.side_effects import on_everyday_prompts
from skillbench.tasks.inputs.files import response_cache

SKILLS = ("get_place_value", "list_index", "detect_carry")
START = "--layers all --steps 16 --batch-size 8 --limit 128 --alpha 0.02"
CANDIDATES = {
    "start": START,
    "alpha-0.01": f"{START} --alpha 0.01",
    "alpha-0.04": f"{START} --alpha 0.04",
    "last-half": f"{START} --layers 50%",
    "twice-as-long": f"{START} --steps 32 --limit 256",
    "prompt-too": f"{START} --positions all",
    "drift-penalty": f"{START} --drift-penalty 1",
    "own-responses": f"{START} --own-responses",
    "defaults": "",
}
"""The options of `skillbench train`. Of an option that is given twice, the last counts."""
EVERYDAY_PROMPTS = 4
"""For each skill's direction."""


def measured(file: Path, cache: Cache, limit: int) -> tuple[Run, Run]:
    """The directions' run on validation items, and their drift."""
    choices = Choices(open_directions(file), skills=SKILLS, limit=limit)
    items = choices.items("math", splits=["validation"])
    scores = choices.standard_plan("steerability", items=items).narrowed(["own", "8_shot"])
    everyday = on_everyday_prompts(replace(choices, limit=min(limit, EVERYDAY_PROMPTS)), SKILLS)
    drift = everyday.narrowed([drift_arm("own")])
    return Experiment(scores).run(cache), Experiment(drift).run(cache)


def rows(options: argparse.Namespace) -> Iterator[Row]:
    model = ["--model", options.model, "--dtype", "float32", "--skills", ",".join(SKILLS)]
    folders = {name: options.output / name for name in options.candidates}
    run_commands(["train", *model, *CANDIDATES[n].split(), "-o", f] for n, f in folders.items())
    cache = Cache(open_engine(ModelSpec(options.model, dtype="float32")), response_cache())
    for name, folder in folders.items():
        scores, drift = measured(folder / "directions.safetensors", cache, options.limit)
        yield {
            "candidate": name,
            "acc": findings.scores(scores, "own")[findings.AVERAGE],
            "over base": findings.gain(scores, "own", "base"),
            "over 8_shot": findings.gain(scores, "own", "8_shot"),
            "drift": findings.drifts(drift)["own"][findings.AVERAGE],
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, help="a folder for the directions")
    add("--model", default="ibm-granite/granite-4.0-350m", help="a name on the Hub, or a folder")
    add("--candidates", nargs="+", choices=CANDIDATES, default=[*CANDIDATES], help="to compare")
    add("--limit", type=int, default=60, help="validation items for each skill")
    add("--format", choices=FORMATS, default="text", help="of the table")
    options = parser.parse_args()
    table = Table("", list(rows(options)), "Drift is in nats a token.")
    print(Report(f"Recipes for {options.model}, on validation", [table]).render(options.format))
