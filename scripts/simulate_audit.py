"""How often does the audit say yes to a direction that does nothing?

Every arm, and every candidate for the best prompt, is exactly as good as base. An item has a
chance of being solved, and each arm answers a third of the facts anew and the rest as base did.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np

from skillbench.leaderboard.reports.audit import audit
from skillbench.leaderboard.runs import best_prompt
from skillbench.leaderboard.runs.controls import named_arm
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Arm, Items, Record, RunInfo, Setup, draws
from skillbench.tasks.math.suite import MATH

SETUP = Setup(model="simulated", dtype="float32", protocol="lite", prompt_format="plain")
LINES = ("base", "random", "prompt", "other", "reworded", "harder")


class Simulation:
    def __init__(self, skills: list[str], limit: int) -> None:
        tested, own = Items.of(MATH, skills, limit=limit), {"own": Arm(select="own")}
        arms = {name: named_arm(name, own, MATH, skills) for name in ("own", *LINES[:4])}
        self.candidates = best_prompt.candidates(MATH, skills)
        self.validation = _blank("prompts", best_prompt.validation_items(tested), self.candidates)
        self.test = _blank("steerability", tested, arms)
        self.others = [
            _blank(split, tested.model_copy(update={"splits": (split,)}), {"base": Arm()} | own)
            for split in LINES[4:]
        ]

    def verdicts(self, dice: np.random.Generator) -> dict[str, str | None]:
        chosen = best_prompt.choose(_scored(self.validation, dice, {}), MATH)
        main = _scored(self.test, dice, chosen)
        lines = audit(main, [_scored(run, dice, {}) for run in self.others]).lines
        return {key: lines[key].verdict for key in LINES}


def _blank(study: str, items: Items, arms: dict[str, Arm]) -> Run:
    docs = items.docs()
    records = [
        Record.of(doc, name, draw=draw if arm.random else None, scores={})
        for doc, draw in zip(docs, draws(docs), strict=True)
        for name, arm in arms.items()
        if arm.covers(doc["skill"])
    ]
    about = {"study": study, "setup": SETUP, "items": items, "items_sha256": "", "arms": arms}
    return Run(RunInfo(**about, size=len(records)), records)


def _scored(run: Run, dice: np.random.Generator, chosen: dict[str, str]) -> Run:
    """Items of one fact move together, and where base is the best prompt, the two arms are one."""
    facts = {fact: n for n, fact in enumerate({(r.skill, r.fact): 0 for r in run.records})}
    chances = dice.beta(0.8, 1, len(facts))
    base = dice.random(len(facts)) < chances
    solved = {
        arm: np.where(dice.random(len(facts)) < 1 / 3, dice.random(len(facts)) < chances, base)
        for arm in run.info.arms
    } | {"base": base}

    def score(record: Record) -> int:
        arm = "base" if (record.arm, chosen.get(record.skill)) == ("prompt", "base") else record.arm
        return int(solved[arm][facts[record.skill, record.fact]])

    return Run(run.info, [replace(r, scores={"acc": score(r)}) for r in run.records])


def false_yeses(skills: list[str], limit: int, trials: int, seed: int = 0) -> dict[str, float]:
    """For each line, the percentage of audits that say yes."""
    simulation, dice = Simulation(skills, limit), np.random.default_rng(seed)
    yeses = Counter(
        key
        for _ in range(trials)
        for key, verdict in simulation.verdicts(dice).items()
        if verdict == "yes"
    )
    return {key: 100 * yeses[key] / trials for key in LINES}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    harder = [skill for skill in MATH.groups["atomic"] if MATH.docs(skill, "harder", 1, 0)]
    for count, limit in ((1, 30), (4, 10), (len(harder), 30)):
        rates = false_yeses(harder[:count], limit, trials)
        print(f"{count} × {limit} items:", ", ".join(f"{k} {v:.1f}%" for k, v in rates.items()))
