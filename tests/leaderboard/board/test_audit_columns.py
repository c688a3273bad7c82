"""The best prompt, drift and the rest of an audit, as the boards show them."""

import hashlib
import json
import random
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save

from skillbench.leaderboard.board import report
from skillbench.leaderboard.entries import Card, load_entry, pack, verify
from skillbench.leaderboard.reports.audit import audit_of
from skillbench.leaderboard.runs.controls import OLD_KIND, as_version_1
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Source
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.math import ATOMIC, COMPOSITE


def rows(repository, board=0):
    return {row.name: row for row in repository.build().boards[board].rows}


def test_a_rows_audit_is_the_one_that_the_entrys_runs_give(repository):
    dice = random.Random(0)

    def right(arm, _):
        return (
            dice.random() * (1 + 9 * ("random" in arm)) if "drift" in arm else dice.random() < 0.5
        )

    main, validation = repository.with_prompt(repository.run("steerability", ATOMIC), right)
    folder = repository.submit("a", main, validation, *repository.further_runs(main.info, right))
    lines, shown = audit_of(verify(folder).runs).lines, rows(repository)
    assert list(shown["a"].audit) == list(lines)
    for question, figure in shown["a"].audit.items():
        assert vars(figure) == pytest.approx(vars(lines[question].figure)), question
    assert vars(shown["random"].drift) == pytest.approx(vars(lines["drift"].beside["random"]))
    assert shown["a"].random_drift == shown["random"].drift
    (table, *_) = report(repository.build()).tables
    assert table.columns[3:8] == ["acc", "over prompt", "over base", "over random", "drift"]
    assert OLD_KIND not in table.note


def test_an_older_entry_stays_ranked_and_shares_the_prompt_once_it_is_marked(repository):
    run = repository.run("steerability", ATOMIC, own=4)
    arms = {name: as_version_1(arm) for name, arm in run.info.arms.items()}
    repository.submit("old", Run(run.info.model_copy(update={"arms": arms}), run.records))
    newer = repository.with_prompt(run, lambda arm, _: arm == "prompt")
    repository.submit("unmarked", *newer, marked=False)
    old = rows(repository)["old"]
    assert (old.rank, old.over_prompt, old.drift, old.control_version) == (1, None, None, 1)
    assert OLD_KIND in report(repository.build()).tables[0].note
    repository.submit("marked", *newer)
    assert rows(repository)["old"].over_prompt.value == pytest.approx(-20)


def test_a_prompt_that_one_skill_chose_does_not_enter_the_boards(repository):
    whole, one = (repository.run("steerability", skills) for skills in (ATOMIC, ATOMIC[:1]))
    repository.submit("whole", *repository.with_prompt(whole, lambda *_: False))
    repository.submit("one", *repository.with_prompt(one, lambda *_: True, "8_shot", "8_shot"))
    prompt = rows(repository)["prompt"]
    assert (prompt.score.value, prompt.method) == (0, "the best prompt: 4_shot")


def test_the_prompt_must_be_the_one_that_validation_chooses(repository):
    run = repository.run("steerability", ATOMIC[:1], limit=2)
    weak, validation = repository.with_prompt(run, lambda *_: True, style="base")
    with pytest.raises(InputError, match="lacks the validation run"):
        repository.submit("alone", weak)
    claims = [replace(r, scores={"acc": int(r.arm == "base")}) for r in validation.records]
    folder = repository.submit("weak", weak, Run(validation.info, claims))
    with pytest.raises(InputError, match=r"prompt that validation chooses .*'4_shot'"):
        verify(folder)
    assert "validation chooses" in repository.build().refused["weak"]


def test_a_run_at_another_strength_or_on_fewer_skills_gives_no_figure(repository):
    run = repository.run("steerability", ATOMIC, limit=2)
    weaker = {
        n: a.model_copy(update={"settings": {"alpha": 0}}) if a.select else a
        for n, a in run.info.arms.items()
    }
    fewer = run.info.items.model_copy(update={"skills": ATOMIC[:3]})
    others = [run.info.model_copy(update=change) for change in ({"arms": weaker}, {"items": fewer})]
    folder = repository.submit(
        "a", run, *(r for info in others for r in repository.further_runs(info, lambda *_: 0))
    )
    assert len(load_entry(folder).checked) == 1
    assert [rows(repository)["a"].audit[q] for q in ("reworded", "harder", "drift")] == [None] * 3


def test_the_composites_that_an_entry_did_not_train_on_are_reported_apart(repository):
    header = {"data": {"split": "train"}, "method_settings": {"trained_composites": COMPOSITE[:12]}}
    content = save({"d": np.eye(3, dtype="f")}, {"skillbench": json.dumps(header)})
    (file := repository.root / "joint").write_bytes(content)
    sha256, trained = hashlib.sha256(content).hexdigest(), tuple(sorted(COMPOSITE[:12]))
    source = {"directions": Source(sha256=sha256, trained_composites=trained)}
    run = repository.run(
        "composition", base=1, vec=lambda s, n: n < (5 if s in COMPOSITE[:12] else 2), info=source
    )
    card = Card(name="joint", method="joint", authors=["A"], licence="MIT")
    pack([run], file, card, folder := repository.root / "submissions/joint")
    assert load_entry(folder).card.directions.trained_composites == trained
    (table, *_) = report(repository.build()).tables
    (row,) = (row for row in table.rows if row["name"] == "joint")
    assert (row["over base"].value, row["over base, held out"].value) == pytest.approx((60, 20))
    assert f"joint was trained on {COMPOSITE[0]}" in table.note
    assert row["parameters"] == 3


def test_solved_as_asked_needs_a_claimed_pass_and_the_judges_own_match(repository):
    def run(**claims):
        return repository.run(
            "personalization", suite="code-wide", limit=1, scores=lambda _: claims
        )

    with pytest.raises(InputError, match="no valid passed"):
        repository.submit("idle", run(match=1))
    repository.submit("a", run(match=1, passed=1, solved_as_asked=1), marked=False)
    (table, *_) = report(repository.build()).tables
    (row,) = (row for row in table.rows if row["name"] == "a")
    assert [row[metric].value for metric in ("solved_as_asked", "match", "passed")] == [0, 0, 100]
    assert "only claimed until a rerun" in table.note
