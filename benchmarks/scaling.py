"""Time and peak memory at some number of items and at ten times as many, each in a new process."""

import argparse
import multiprocessing
import resource
import time

from workloads import MATH, arm

from skillbench import Engine
from skillbench.defaults import DEFAULT_MODEL
from skillbench.models.spec import ModelSpec
from skillbench.tasks.math import SKILLS
from skillbench.tasks.suites import skill_names


def measure(model: str, skills: list[str], limit: int) -> tuple[float, int]:
    engine = Engine(*ModelSpec(model).load(), progress=False)
    chosen = [doc for skill in skills for doc in MATH.docs(skill, "train", limit, 0)]
    requests, start = arm(engine.tokenizer, chosen), time.perf_counter()
    engine.generate(requests)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--skills", nargs="+", default=SKILLS, help="default: all")
    parser.add_argument("--limit", type=int, default=10, help="items for each skill, at most 80")
    options = parser.parse_args()
    runs = [(options.model, skill_names(options.skills), n * options.limit) for n in (1, 10)]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        few, many = pool.starmap(measure, runs, chunksize=1)
    print(f"time {few[0]:.1f} s to {many[0]:.1f} s: ×{many[0] / few[0]:.1f}")
    print(f"peak memory: {many[1] / few[1] - 1:+.0%}")
