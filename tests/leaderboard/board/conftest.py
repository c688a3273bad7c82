"""Real entries with made-up responses."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

from skillbench.leaderboard.board import build
from skillbench.leaderboard.entries import RANKED, Card, Mark, load_entry, pack, write_mark
from skillbench.leaderboard.runs import best_prompt
from skillbench.leaderboard.runs.companions import audited_skills
from skillbench.leaderboard.runs.controls import named_arm
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import (
    Items,
    Record,
    RunInfo,
    Setup,
    Source,
    draws,
    items_sha256,
)
from skillbench.tasks.suites import SUITES

MATH = SUITES["math"]
HEADER = {"skillbench": json.dumps({"data": {"split": "train"}})}
DIRECTIONS = save({"directions": np.ones((1, 2, 2), np.float32)}, HEADER)


def response(doc, right):
    if "answer" not in doc:
        return "```python\npass\n```"
    return "".join(MATH.reply(doc)) if right else "I cannot tell."


def made_up(info, right, **changes):
    """A run like `info`, in which `right(arm, doc)` says which answers are right, or the drift."""
    info = info.model_copy(update=changes)
    docs, records = info.items.docs(), []
    for doc, draw in zip(docs, draws(docs), strict=True):
        for name, arm in info.arms.items():
            if arm.measure == "drift":
                records.append(Record.of(doc, name, draw=draw, scores={"drift": right(name, doc)}))
            elif arm.covers(doc["skill"]):
                text = "".join(MATH.reply(doc)) if "answer" in doc and right(name, doc) else "No."
                records.append(Record.of(doc, name, response=text, ending="stop", scores={}))
    return Run(
        info.model_copy(update={"items_sha256": items_sha256(docs), "size": len(records)}), records
    )


@dataclass
class Repository:
    root: Path

    @staticmethod
    def run(
        study, skills=None, *, limit=5, said="", setup=(), info=(), scores=None, suite=None, **right
    ):
        """Each arm gets right a skill's first so many items, or those that a function picks."""
        rules = RANKED[study]
        suite = SUITES[suite or rules.suite]
        items = Items.of(suite, skills or rules.skills or suite.skills, limit=limit)
        arms, records = {name: rules.arms({})[name] for name in rules.needed}, []
        for arm in arms:
            chosen = right.get(arm, 1)
            for skill in items.skills:
                for n, doc in enumerate(suite.docs(skill, "test", limit, 0)):
                    text = response(doc, chosen(skill, n) if callable(chosen) else n < chosen)
                    claimed = scores(arm) if scores else {"acc": 1}
                    records.append(Record.of(doc, arm, response=said + text, scores=claimed))
        usual = {"model": "tiny", "dtype": "float32", "protocol": "lite", "prompt_format": "plain"}
        about = {
            "study": study,
            "setup": Setup(**usual | {"judge": suite.judge} | dict(setup)),
            "items": items,
            "items_sha256": items_sha256(items.docs()),
            "directions": Source(sha256=hashlib.sha256(DIRECTIONS).hexdigest()),
        }
        return Run(RunInfo(**about | dict(info), arms=arms, size=len(records)), records)

    @staticmethod
    def with_prompt(run, right, style="4_shot", best="4_shot"):
        """The run with the arms `prompt` and `other`, and a validation run that `best` wins."""
        info, skills = run.info, run.info.items.skills
        arms = {
            n: named_arm(n, {"own": info.arms["own"]}, MATH, skills)
            for n in (*info.arms, "other", "prompt")
        }
        arms["prompt"] = arms["prompt"].model_copy(update={"prompts": dict.fromkeys(skills, style)})
        validation = made_up(
            info,
            lambda arm, _: arm == best,
            study="prompts",
            items=best_prompt.validation_items(info.items),
            arms=best_prompt.candidates(MATH, skills),
            directions=None,
        )
        return [made_up(info, right, arms=arms), validation]

    @staticmethod
    def further_runs(info, right):
        for study, skills in audited_skills(info).items():
            arms = {name: info.arms[name] for name in ("base", "own")}
            items = info.items.model_copy(update={"skills": skills, "splits": (study,)})
            if study == "side-effects":
                items = Items.of("everyday", skills, limit=3)
                for name in ("own", "random"):
                    arms[f"{name} drift"] = info.arms[name].model_copy(update={"measure": "drift"})
            yield made_up(info, right, study=study, items=items, arms=arms)

    def submit(self, name, *runs, marked=True, **card):
        file, folder = self.root / "directions.safetensors", self.root / "submissions" / name
        file.write_bytes(DIRECTIONS)
        fields = {"name": name, "method": "pca", "authors": "A. Uthor", "licence": "MIT"} | card
        pack(runs, file, Card.parse(fields), folder)
        if marked:
            mark = Mark(entry=name, sha256=load_entry(folder).sha256, checks=["0 of 9 differ"])
            write_mark(mark, self.root / "marks")
        return folder

    def build(self, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SKILLBENCH_CACHE", str(self.root / "cache"))
            return build(self.root / "submissions", self.root / "marks", **options)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLBENCH_CACHE", str(tmp_path / "cache"))
    return Repository(tmp_path)


@pytest.fixture(scope="module")
def shared_repository(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("repository"))
