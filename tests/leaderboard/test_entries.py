import gzip
import hashlib
import json
import os
import random
import shutil
import subprocess
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import yaml

from skillbench.cli import main
from skillbench.leaderboard import entries
from skillbench.leaderboard.entries import RANKED, Card, Mark, evidence, load_entry, pack, verify
from skillbench.leaderboard.entries.header import count_parameters, read_provenance
from skillbench.leaderboard.entries.splits import check_not_test
from skillbench.leaderboard.entries.writer import without_paths
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Items, Record, RunInfo, Setup, Source, items_sha256
from skillbench.leaderboard.stats.estimates import Difference
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import find_suite

SAMPLES = Path(__file__).parent / "samples"
WORKFLOW = Path(__file__).parents[2] / ".github/workflows/submissions.yml"
CARD = Card(name="=<b>|5%", method="no", authors=["Zoë"], licence="MIT")
INFO, RECORDS = "steerability/run.json", "steerability/records.jsonl.gz"


def direction_file(path, value=1.0, **header):
    header = {"method": "pca", "data": {"source": "math", "split": "train"}} | header
    tensors = {"detect_carry": np.full((2, 2), value, "f")}
    safetensors.numpy.save_file(tensors, path, {"skillbench": json.dumps(header)})
    return path


def made_up_run(file, study="steerability", skill="detect_carry", **setup):
    """Only the ranked arm answers right, and every record claims the opposite."""
    rules = RANKED[study]
    items = Items.of(rules.suite, [skill], limit=7)
    arms = {name: rules.arms({"alpha": 2})[name] for name in rules.needed}
    docs, judge = items.docs(), find_suite(rules.suite).judge
    records = [
        Record.of(
            doc | {"answer": "made up", "fact": "made up"},
            arm,
            response=f"\\boxed{{{doc.get('answer')}}}" if arm == rules.arm else "Pass.",
            extracted="made up",
            draw=0,
            scores={"acc": int(arm != rules.arm), "match": 1, "opposite": 0, "passed": 1},
        )
        for doc in docs
        for arm in arms
    ]
    usual = {"model": "m", "dtype": "float32", "protocol": "lite", "prompt_format": "plain"}
    info = RunInfo(
        study=study,
        setup=Setup(**usual | {"judge": judge} | setup),
        items=items,
        items_sha256=items_sha256(docs),
        arms=arms,
        size=len(records),
        directions=Source(sha256=hashlib.sha256(file.read_bytes()).hexdigest()),
    )
    return Run(info, records)


@pytest.fixture
def file(tmp_path):
    return direction_file(tmp_path / "mine.safetensors")


@pytest.fixture
def folder(tmp_path, file):
    pack([made_up_run(file)], file, CARD, tmp_path / "entry")
    return tmp_path / "entry"


def info(path, value):
    def change(folder):
        fields = inner = json.loads((folder / INFO).read_text())
        *parents, last = path.split(".")
        for key in parents:
            inner = inner.setdefault(key, {})
        inner[last] = value
        (folder / INFO).write_text(json.dumps(fields))

    return change


def records(edit):
    def change(folder):
        rows = list(map(json.loads, gzip.decompress((folder / RECORDS).read_bytes()).splitlines()))
        rows = edit(rows)
        (folder / RECORDS).write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
        info("size", len(rows))(folder)

    return change


def card(old, new):
    def change(folder):
        content = (folder / "card.yaml").read_bytes()
        assert old.encode() in content
        (folder / "card.yaml").write_bytes(content.replace(old.encode(), new.encode()))

    return change


def written(name, content):
    return lambda folder: (folder / name).write_bytes(content)


def linked(name):
    def change(folder):
        (folder / name).symlink_to(shutil.move(folder / name, folder.parent / "outside"))

    return change


def swapped_along_with_the_card(folder):
    old = load_entry(folder).card.directions.sha256
    new = direction_file(folder / "directions.safetensors", 2).read_bytes()
    card(old, hashlib.sha256(new).hexdigest())(folder)


def without_random(folder):
    records(lambda rows: [row for row in rows if row["arm"] != "random"])(folder)
    arms = json.loads((folder / INFO).read_text())["arms"]
    info("arms", {name: arms[name] for name in ("base", "own")})(folder)


def gzip_bomb(folder):
    (folder / RECORDS).write_bytes(gzip.compress(b" " * 2**20) * 5000)


FAULTS = {
    "a missing item": (records(lambda rows: rows[1:]), "test/0 is missing under base"),
    "a doubled item": (records(lambda rows: [*rows, rows[0]]), "twice under base"),
    "an added item": (records(lambda rows: [*rows, rows[0] | {"item": "x"}]), "'x' is no item"),
    "an added arm": (records(lambda rows: [*rows, rows[0] | {"arm": "x"}]), "undeclared arm"),
    "no response": (records(lambda rows: [r | {"response": None} for r in rows]), "no response"),
    "not a record": (records(lambda rows: [*rows, {}]), "not a record"),
    "a huge record": (records(lambda rows: [rows[0] | {"response": "x" * 2**22}]), "4 MiB"),
    "a swapped file": (lambda f: direction_file(f / "directions.safetensors", 2), "card names"),
    "a swapped file and hash": (swapped_along_with_the_card, "another direction file"),
    "no direction file": (lambda f: (f / "directions.safetensors").unlink(), "card names"),
    "another task version": (info("items.version", 0), "version 0 of the math tasks"),
    "other items": (info("items_sha256", "0"), "hash of its items"),
    "a skill twice": (info("items.skills", ["detect_carry"] * 2), "one twice"),
    "a lucky seed": (info("items.seed", 3), "seed 0"),
    "a longer budget": (info("setup.protocol", "lite, max_gen_toks=999"), "its own"),
    "a system prompt": (info("setup.system_prompt", "Think."), "its own"),
    "a judge for math": (info("setup.judge", "llm:kind"), "no judge"),
    "own with a prompt": (info("arms.own.prompt", "txt_cot"), "arm own is not .*txt_cot"),
    "own from elsewhere": (info("arms.own.checkpoint", "x"), "arm own is not .*checkpoint"),
    "a steered base": (info("arms.base.select", "own"), "arm base is not .*select"),
    "a ruinous random": (info("arms.random.settings.alpha", 99), "arm random is not .*alpha"),
    "a random that is not": (info("arms.random.random", False), "arm random is not"),
    "own on some skills": (info("arms.own.skills", []), "arm own is not .*skills"),
    "no random": (without_random, "lacks the arm random"),
    "a bare lm-eval run": (info("study", "lm_eval"), "no controls"),
    "no ranked run": (info("study", "arithmetic"), "no run for a board"),
    "two tries": (lambda f: shutil.copytree(f / "steerability", f / "again"), "two steerability"),
    "trained on test": (card("split: train", "split: Train+Test"), "test split"),
    "tuned on test": (info("directions.tuned_on", "test"), "test split"),
    "no split": (card("split: train", ""), "need sha256, split"),
    "a path out": (card("file: ", "file: ../"), r"directions\.file"),
    "a linked file": (linked("directions.safetensors"), "is a link"),
    "a linked run": (linked("steerability"), "is a link"),
    "code": (written("steerability/setup.py", b""), "no part of an entry"),
    "a pipe": (lambda f: ((f / INFO).unlink(), os.mkfifo(f / INFO)), "no part of an entry"),
    "no card": (lambda f: (f / "card.yaml").unlink(), "card.yaml is missing"),
    "a huge file": (lambda f: os.truncate(f / RECORDS, 101 * 2**20), "over the limit of 100 MiB"),
    "a gzip bomb": (gzip_bomb, "decompressed, .* 100 MiB"),
    "a cut archive": (lambda f: os.truncate(f / RECORDS, 60), "is damaged"),
    "a YAML bomb": (written("card.yaml", b"a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]"), "alias"),
    "deep YAML": (written("card.yaml", b"- " * 3000), "not YAML"),
    "long YAML": (written("card.yaml", b"#" * 2**15), "16 KiB"),
    "a YAML object": (written("card.yaml", b"!!python/name:os.getcwd ''"), "has no fields"),
    "a tab": (written("card.yaml", b"name: x\nauthors:\n\t- y"), r"line 3: not YAML .*'\\t'"),
    "a script link": (card("licence:", "link: javascript:x\nlicence:"), "link="),
    "a misspelt key": (card("licence:", "lnik: x\nlicence:"), "lnik"),
    "a key twice": (card("licence:", "method: pca\nlicence:"), "line 6: 'method' is there twice"),
    "two spellings": (card("licence:", "License: X\nlicence:"), "'licence' is there twice"),
    "an inner key twice": (card("  split:", "  split: test\n  split:"), "'split' is there twice"),
    "thinking under lite": (info("setup.thinking", True), "thinking on"),
    "a control's own strength": (
        info("steering", {"own": {"alpha": 2}, "random": {"alpha": 9}}),
        "random did not resolve .*alpha is 9 against 2",
    ),
    "a task of one's own": (info("items.source", "mine.csv"), r"task of its own \(mine.csv\)"),
    "another package's suite": (info("items.suite", "theirs"), "task of its own"),
    "a context manager": (info("arms.own.external", "context manager"), "built-in operation"),
    "another package's operation": (
        info("steering", {arm: {"operation": "warp"} for arm in ("own", "random")}),
        "'warp' is another package's operation",
    ),
    "a base with a prompt": (info("arms.base.user_prompt", "Be wrong."), "arm base is not"),
    "false composites": (card("  split:", "  trained_composites: [x]\n  split:"), "trained_comp"),
    "a run's false composites": (info("directions.trained_composites", ["x"]), "a run's trained"),
    "a control's name": (card("name: =<b>|5%", "name: 8-Shot"), "name of a control"),
    "another split": (card("split: train", "split: validation"), "trained on 'validation'"),
    "a further split": (card("split: train", "split: train + dev"), "file says 'train'"),
    "another method": (card("method: 'no'", "method: Mean-Diff"), "made by 'pca'"),
    "a newer card": (card("format_version: 1", "format_version: 3\nnew: x"), "upgrade"),
}


@pytest.mark.parametrize(("change", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_refused_with_its_cause(folder, change, cause):
    change(folder)
    with pytest.raises(InputError, match=f"^entry: .*{cause}.*$"):
        load_entry(folder)


@pytest.mark.parametrize("name", ["base", "Random", "txt-cot", "prompt", "4_shot", "opposite"])
def test_an_entry_is_not_named_like_a_control(folder, name):
    with pytest.raises(InputError, match="name of a control"):
        load_entry(folder.rename(folder.with_name(name)))


@pytest.mark.parametrize(
    ("method", "split", "cause"),
    [
        ("mean_diff", "validation", None),
        ("PCA, whitened", "validation", "made by 'mean_diff'"),
        ("whitened PCA", "our validation set (test held out)", None),
        ("pca, mean_diff", None, None),
        ("pca", None, "made by 'mean_diff'"),
        ("mean_diff", "train", "file says 'validation'"),
    ],
)
def test_a_card_is_held_to_the_directions_of_its_own_skills(tmp_path, method, split, cause):
    added = {"directions": ["detect_carry"], "method": "mean_diff", "data": {"split": "validation"}}
    file = direction_file(tmp_path / "d", added=[added])
    said = CARD.model_copy(update={"method": method}).with_directions(split=split)
    with pytest.raises(InputError, match=cause) if cause else nullcontext():
        pack([made_up_run(file)], file, said, tmp_path / "entry")
        assert load_entry(tmp_path / "entry").card.directions.split == (split or "validation")


def test_a_low_rank_edits_size_is_that_of_its_three_tensors(tmp_path):
    shapes = {"e.R": (2, 3, 8), "e.W": (2, 3, 8), "e.b": (2, 3), "v": (4, 8)}
    tensors = {name: np.ones(shape, "f") for name, shape in shapes.items()}
    header = {"skillbench": json.dumps({"low_rank": {"e": {"depth": 4, "blocks": [1, 2]}}})}
    safetensors.numpy.save_file(tensors, file := tmp_path / "d", header)
    assert read_provenance(file).names == ["v", "e"]
    assert [count_parameters(file, names) for names in (["e"], ["v"])] == [102, 32]


def test_an_older_mark_tells_its_rerun_from_its_sentences():
    checks = ["a: 0 of 1,200 regenerated responses differ", "b: 1 of 50 regenerated responses"]
    assert Mark(entry="e", sha256="0", checks=checks).rerun == 1250
    assert Mark(entry="e", sha256="0").rerun is None


def test_an_entry_that_is_a_link_is_refused(folder):
    (link := folder.with_name("link")).symlink_to(folder)
    with pytest.raises(InputError, match="is a link"):
        load_entry(link)


def test_nothing_that_a_record_claims_is_read(folder):
    (run,) = verify(folder).runs
    assert {(r.arm, r.scores["acc"]) for r in run.records} == {
        ("base", 0),
        ("own", 1),
        ("random", 0),
    }
    assert "made up" not in str(run.records)
    assert all(r.scores.keys() == {"acc", "acc_lenient", "boxed"} for r in run.records)
    assert [r.draw for r in run.by_arm["random"]] == [0, 1, 2, 3, 4, 0, 1]
    assert {r.draw for r in run.by_arm["own"]} == {None}


@pytest.mark.parametrize(("judge", "match"), [("structural", 0), ("llm:some-model", 1)])
def test_only_what_cannot_be_computed_stays_as_claimed(tmp_path, file, judge, match):
    run = made_up_run(file, "personalization", "dfs_vs_bfs", judge=judge)
    pack([run], file, CARD, tmp_path / "code")
    scores = verify(tmp_path / "code").runs[0].records[0].scores
    assert scores == {"match": match, "opposite": 0, "parsed": 0, "cut_off": 0, "passed": 1}


def test_a_card_as_windows_saves_it_is_the_same_card(folder):
    before = load_entry(folder)
    for name in ("card.yaml", INFO):
        (folder / name).write_bytes((folder / name).read_bytes().replace(b"\n", b"\r\n"))
    assert load_entry(folder).sha256 == before.sha256
    card("format_version", "\ufeffFormat_Version")(folder)
    card("licence", "\r\nLINK:\r\nLicense")(folder)
    card("sha256", "SHA256")(folder)
    card("'no'", "no")(folder)
    assert load_entry(folder).card == before.card
    assert (before.card.name, before.card.method) == (CARD.name, "no")


def test_what_a_file_manager_leaves_changes_no_hash(folder):
    before = load_entry(folder).sha256
    (folder / "emptied").mkdir()
    for name in (
        ".DS_Store",
        "._card.yaml",
        "card.yaml~",
        "steerability/Thumbs.db",
        "emptied/desktop.ini",
    ):
        (folder / name).write_text("litter")
    assert load_entry(folder).sha256 == before


@pytest.mark.parametrize(
    ("split", "allowed"),
    [
        ("train (test held out)", True),
        ("train; the test split was never seen", True),
        ("Train, validation and test held-out", True),
        ("train, not test or validation", True),
        ("the latest contest's testimonials", True),
        ("train and test", False),
        ("train_test2", False),
        ("test (train held out)", False),
        ("test, validation held out", False),
        ("not train, test", False),
        ("the held-out test set", False),
        ("reworded", False),
    ],
)
def test_a_denial_of_the_test_split_is_no_use_of_it(split, allowed):
    with nullcontext() if allowed else pytest.raises(InputError, match="test split"):
        check_not_test(split)


def test_packing_clears_what_a_killed_process_left_and_nothing_else(tmp_path, file):
    kept = [f".{os.getpid()}-abcd_123.partial", ".notes.partial"]
    for name in (*kept, ".999999999-abcd_123.partial", ".abcd_123.partial"):
        (tmp_path / name / "entry").mkdir(parents=True)
    pack([made_up_run(file)], file, CARD, tmp_path / "entry")
    assert sorted(path.name for path in tmp_path.glob(".*")) == kept


def test_options_of_a_rerun_are_not_ignored_in_silence(folder, caplog):
    assert main(["verify", str(folder), "--model", "m", "--marks", "nowhere"]) == 0
    assert "no model is loaded" in caplog.text
    assert "no folder nowhere" in caplog.text


def test_no_absolute_path_is_packed(tmp_path):
    command = "skillbench run -o=/home/me/run --model '/home/me/my models/m' --layers 50%"
    file = direction_file(tmp_path / "d", model=r"C:\home\me\m", command=command)
    run = made_up_run(file, model="/home/me/my models/m")
    run = Run(run.info.model_copy(update={"command": command}), run.records)
    pack([run], file, CARD, folder := tmp_path / "entry")
    assert not any(b"home" in path.read_bytes() for path in folder.rglob("*.*"))
    assert verify(folder).runs[0].info.command == "skillbench run -o=run --model m --layers 50%"
    assert safetensors.numpy.load_file(folder / "directions.safetensors")["detect_carry"].sum() == 4
    kept = ["Qwen/Qwen3-0.6B", "hf://owner/repo/file", "https://example.org/a/b", "/no_think"]
    assert without_paths(kept) == kept


def test_directions_on_the_hub_stay_out_of_the_folder(tmp_path, file):
    hosted = Card.parse(CARD.model_dump() | {"directions": {"hub": "hf://owner/repo/d"}})
    pack([made_up_run(file)], file, hosted, folder := tmp_path / "entry")
    assert sorted(path.name for path in folder.iterdir()) == ["card.yaml", "steerability"]
    assert verify(folder).card.directions.parameters == 4
    assert verify(folder).card.directions.sha256 == hashlib.sha256(file.read_bytes()).hexdigest()


def test_packing_writes_all_or_nothing(tmp_path, folder, file):
    before, run = sorted(tmp_path.rglob("*")), made_up_run(file)
    with pytest.raises(InputError, match="there already"):
        pack([run], file, CARD, folder)
    with pytest.raises(InputError, match="two steerability"):
        pack([run, run], file, CARD, tmp_path / "new")
    with pytest.raises(InputError, match="test split"):
        pack([run], direction_file(file, tuning={"split": "test"}), CARD, tmp_path / "new")
    assert sorted(tmp_path.rglob("*")) == before


def test_a_mark_holds_for_one_name_and_content(tmp_path, folder):
    entry, marks = load_entry(folder), tmp_path / "marks"
    assert not entries.is_marked(entry, marks)
    entries.write_mark(Mark(entry=entry.name, sha256=entry.sha256), marks)
    assert entries.is_marked(entry, marks)
    assert not entries.is_marked(load_entry(shutil.copytree(folder, tmp_path / "copy")), marks)
    records(lambda rows: [rows[0] | {"response": "Other."}, *rows[1:]])(folder)
    assert not entries.is_marked(load_entry(folder), marks)


def test_the_first_format_still_loads():
    entry = verify(SAMPLES / "submissions/tiny")
    assert (entry.card.licence, len(entry.ranked[0].records)) == ("MIT", 15)
    assert "regenerated" in entries.read_mark(entry, SAMPLES / "marks").checks[0]


def test_verify_goes_through_every_folder(tmp_path, folder, capsys):
    bad = shutil.copytree(folder, tmp_path / "bad")
    (bad / "\x1b[2J\n::error::").touch()
    assert main(["verify", str(bad), str(folder)]) == 1
    failed, passed, gain = capsys.readouterr().out.splitlines()
    assert failed.startswith("FAILED: bad: ")
    assert "\x1b" not in failed
    assert passed.startswith("ok: entry: 21 records")
    assert "own is +100.0 points over base" in gain
    assert main(["verify", str(folder)]) == 0
    assert main(["verify", str(tmp_path / "nowhere")]) == 2


def test_the_stated_forgery_is_caught_as_often_as_stated():
    dice = random.Random(0)

    def caught(forged):
        draws = (dice.sample(range(300), 50) for _ in range(2000))
        return np.mean([sum(index < forged for index in draw) > 1 for draw in draws])

    forged = evidence.smallest_forgery(300, 50, 1)
    assert caught(forged) > 0.94 > caught(forged - 4)
    assert evidence.smallest_forgery(300, 300, 0) == 1


@pytest.mark.parametrize(
    ("dtype", "reworded", "favouring", "against", "passes"),
    [
        ("float32", 8, 0, 0, [True, True]),
        ("float32", 9, 0, 0, [False, True]),
        ("float32", 0, 8, 0, [True, False]),
        ("bfloat16", 300, 20, 20, [True, True]),
        ("bfloat16", 0, 31, 30, [False, True]),
    ],
)
def test_hardware_is_tolerated_and_bias_is_not(file, dtype, reworded, favouring, against, passes):
    run = made_up_run(file, dtype=dtype)
    ours = replace(run.records[0], scores={"acc": 0})
    changes = [{"response": "Other."}] * reworded
    changes += [{"arm": "own", "scores": {"acc": 1}}] * favouring
    changes += [{"arm": "base", "scores": {"acc": 1}}] * against
    pairs = [(replace(ours, **c), ours) for c in changes + [{}] * (400 - len(changes))]
    checks = evidence.agreement(run.info.model_copy(update={"size": 1000}), pairs)
    assert [check.passed for check in checks] == passes


@pytest.mark.parametrize(
    ("dtype", "claims", "passes"),
    [
        ("float32", [0.2] * 49 + [0.1], True),
        ("float32", [0.19] * 50, False),
        ("bfloat16", [0.1, 0.28] * 25, True),
        ("bfloat16", [0.14] * 50, False),
    ],
)
def test_a_claimed_drift_is_held_to_the_measured_one(file, dtype, claims, passes):
    run = made_up_run(file, dtype=dtype)
    pairs = [
        [replace(run.records[0], scores={"drift": d}) for d in (claim, 0.2)] for claim in claims
    ]
    assert evidence.same_drift(run.info, pairs).passed == passes


@pytest.mark.parametrize(("fresh", "passes"), [(30, True), (15.1, True), (14.9, False)])
def test_a_gain_may_drop_by_no_more_than_chance(fresh, passes):
    public = Difference(20, 17, 29, 100, 100, 0, 0, 0)
    again = Difference(fresh, fresh - 9, fresh + 4, 100, 100, 0, 0, 0)
    assert evidence.carries_over(public, again).passed == passes


@pytest.mark.parametrize(
    ("also", "complaint"),
    [
        (None, None),
        ("leaderboard/marks/0.json", "may not touch the marks"),
        ("leaderboard/submissions/loose", "only its own folder"),
        ("tasks/scoring.py", "only its own folder"),
    ],
)
def test_a_pull_request_may_change_only_entries(tmp_path, also, complaint):
    def commit(*names):
        for name in filter(None, names):
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            (repository / name).write_text(name)
        git = "git init -q && git add -A && git -c user.name=x -c user.email=x commit -qm x"
        subprocess.run(git, shell=True, cwd=repository, check=True)

    repository = tmp_path / "submitted"
    commit("leaderboard/submissions/kept/card.yaml", "leaderboard/submissions/gone/card.yaml")
    shutil.rmtree(repository / "leaderboard/submissions/gone")
    commit("leaderboard/submissions/new $(x)/card.yaml", also)
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["verify"]["steps"]
    script = next(step["run"] for step in steps if step.get("id") == "list")
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == bool(complaint)
    if complaint:
        assert complaint in done.stdout
    else:
        assert (tmp_path / "entries").read_text() == "submitted/leaderboard/submissions/new $(x)\0"
