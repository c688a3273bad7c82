"""Times `skillbench board -o` on made-up entries: `python benchmarks/board.py 50 500`.

Each has the steerability and composition studies at `lite`, with every arm: 7,800 records. The
responses are drawn from those that real entries gave to the same item, since one without a box
costs several times as much to score. The unsteered arms agree, as in real entries. Every steered
response starts with the entry's number, so that no two entries share one.
"""

import argparse
import hashlib
import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors.numpy import save

from skillbench.leaderboard.entries import RANKED, Card, Mark, load_entry, pack, write_mark
from skillbench.leaderboard.entries.entry import SUBMISSIONS
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Items, Record, RunInfo, Setup, Source, items_sha256

SETUP = Setup(model="synthetic", dtype="float32", protocol="lite", prompt_format="plain")
SOURCES = ("mean-diff", "pca-published", "pca-tuned")
ARMS = {"steerability": ("flipped", "other"), "composition": ()}
"""Beside those that each study needs."""


@cache
def benchmark(study: str) -> tuple[Items, list]:
    items = Items.of("math", RANKED[study].skills, limit=30)
    return items, items.docs()


@cache
def real_records() -> dict[str, list[Record]]:
    """By item."""
    by_item = defaultdict(list)
    for name in SOURCES:
        for run in load_entry(Path(__file__).parents[1] / SUBMISSIONS / name).ranked:
            for record in run.records:
                by_item[record.item].append(record)
    return by_item


def synthetic_run(study: str, number: int, directions: str) -> Run:
    rules, (items, docs), records = RANKED[study], benchmark(study), []
    arms = rules.arms({}, names=(*rules.needed, *ARMS[study]))
    for name, arm in arms.items():
        lead = f"Entry {number}, {name}.\n" if arm.select else ""
        dice = random.Random(lead or name)
        for doc in docs:
            real = dice.choice(real_records()[doc["id"]])
            records.append(replace(real, arm=name, response=lead + real.response))
    info = RunInfo(
        study=study,
        setup=SETUP,
        items=items,
        items_sha256=items_sha256(docs),
        arms=arms,
        size=len(records),
        directions=Source(sha256=directions),
    )
    return Run(info, records)


def submit(root: Path, number: int) -> None:
    name = f"entry-{number:04}"
    header = {"skillbench": json.dumps({"data": {"split": "train"}})}
    content = save({"directions": np.full((34, 16, 960), number, np.float32)}, header)
    (file := root / f"{name}.safetensors").write_bytes(content)
    runs = [synthetic_run(study, number, hashlib.sha256(content).hexdigest()) for study in ARMS]
    card = Card(name=name, method="synthetic", authors=("nobody",), licence="MIT")
    pack(runs, file, card, root / "submissions" / name)
    file.unlink()
    if number % 5:
        sha256 = load_entry(root / "submissions" / name).sha256
        write_mark(Mark(entry=name, sha256=sha256), root / "marks")


def seconds(root: Path, cache_folder: Path) -> float:
    command = [sys.executable, "-m", "skillbench", "board", "--submissions", "submissions"]
    command += ["--repository", "https://github.com/example/skillbench"]  # no files are copied
    environment, start = os.environ | {"SKILLBENCH_CACHE": str(cache_folder)}, time.perf_counter()
    done = subprocess.run([*command, "-o", "site"], cwd=root, env=environment, capture_output=True)
    if done.returncode or done.stderr:
        raise SystemExit(done.stderr.decode())
    return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[50, 500])
    with TemporaryDirectory() as folder, ProcessPoolExecutor() as pool:
        root, made = Path(folder), 0
        for size in sorted(parser.parse_args().sizes):
            list(pool.map(partial(submit, root), range(made, made := size)))
            first, again = (seconds(root, root / f"cache-{size}") for _ in range(2))
            megabytes = sum(file.stat().st_size for file in (root / "site").rglob("*.*")) / 1e6
            print(
                f"{size} entries: {first:.1f} s with all to verify, {again:.1f} s with none; "
                f"the site has {megabytes:.0f} MB",
                flush=True,
            )
