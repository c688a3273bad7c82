import csv
import io
import json
import random
import shutil
from importlib.metadata import version
from statistics import fmean
from types import SimpleNamespace

import pytest

from skillbench.cli import main
from skillbench.leaderboard.board import cache, collection, report, standings
from skillbench.leaderboard.entries import load_entry, verify
from skillbench.leaderboard.reports import findings, published
from skillbench.tasks.math import ATOMIC, COMPOSITE

ALL, ATOMS = "Own direction, all skills", "Own direction, atomic skills"
COMPOSITES, MIXES = "Own direction, composite skills", "Vector composition"


def boards(repository):
    return {b.title: {row.name: row for row in b.rows} for b in repository.build().boards}


def command(repository, capsys, *arguments):
    code = main(["board", "--submissions", str(repository.root / "submissions"), *arguments])
    return code, *capsys.readouterr()


def same(ours, theirs):
    return vars(ours) == pytest.approx(vars(theirs))


def test_every_figure_is_the_one_that_the_study_reports(repository):
    dice = random.Random(0)
    arms = dict.fromkeys(("base", "own", "random"), lambda *_: dice.random() < 0.5)
    folder = repository.submit("a", repository.run("steerability", ATOMIC, limit=30, **arms))
    (run,), row = verify(folder).runs, boards(repository)[ATOMS]["a"]
    assert row.score.clusters < row.score.items
    assert same(row.score, findings.scores(run, "own")["average"])
    assert same(row.over_random, findings.gain(run, "own", "random"))
    ours = row.skill_gains("acc") | {"average": row.over_base}
    assert all(same(ours[s], gain) for s, gain in findings.gains(run, "own", "base").items())


def test_partial_credit_reaches_the_board(repository):
    credit = {"own": 0.75, "base": 0.25}
    judged = {"scores": lambda arm: {"match": credit.get(arm, 0), "opposite": 0}}
    repository.submit("a", repository.run("personalization", setup={"judge": "llm:m"}, **judged))
    (board,) = (b for b in repository.build().boards if b.conditions.setup.judge == "llm:m")
    row = board.rows[0]
    assert (row.score.value, row.over_base.value) == pytest.approx((75, 50))
    assert [gain.value for gain in row.skill_gains("match").values()] == pytest.approx([50] * 9)


def test_an_entry_that_loses_to_a_prompt_shows_it(repository):
    repository.submit("a", repository.run("composition", base=1, txt_c=4, txt_cot=2, vec=3))
    rows = boards(repository)[MIXES]
    assert list(rows) == ["a", "base", "prompt", "txt_c", "txt_cot", "random"]
    assert (rows["a"].over_base.value, rows["a"].over_text.value) == pytest.approx((40, -20))
    assert rows["a"].over_text.verdict == "worse"


def test_ranks_are_shared_until_a_paired_test_tells_entries_apart(repository):
    def one_more(skill, n):
        return n < 4 + (skill == COMPOSITE[0])

    for name, vec in {"best": one_more, "close": 4, "low": 2, "twin": 2}.items():
        repository.submit(name, repository.run("composition", vec=vec))
    repository.submit("boast", repository.run("composition", vec=5), marked=False)
    ranks = [(name, row.rank) for name, row in boards(repository)[MIXES].items()]
    assert ranks[:4] == [("best", 1), ("close", 1), ("low", 3), ("twin", 3)]
    assert ranks[-1] == ("boast", None)


def test_the_number_of_tests_is_linear_in_the_entries(repository, monkeypatch):
    calls, counts, gain = [], [], standings.gain
    monkeypatch.setattr(standings, "gain", lambda *a, **k: calls.append(1) or gain(*a, **k))
    for n in range(4):
        repository.submit(f"e{n}", repository.run("composition", limit=2, vec=n % 3))
        calls.clear()
        repository.build()
        counts.append(len(calls))
    assert counts[3] - counts[2] == counts[1] - counts[0] > 0


@pytest.mark.parametrize(
    ("honest_marked", "liar_marked"), [(True, True), (True, False), (False, False)]
)
def test_no_entry_lowers_a_control_for_others(repository, honest_marked, liar_marked):
    honest = repository.run("composition", base=3, txt_c=4, vec=4)
    repository.submit("honest", honest, marked=honest_marked)
    sandbagged = repository.run("composition", base=0, txt_c=0, vec=4)
    repository.submit("a-liar", sandbagged, marked=liar_marked)
    rows = boards(repository)[MIXES]
    assert (rows["base"].score.value, rows["txt_c"].score.value) == pytest.approx((60, 80))
    assert rows["honest"].over_base.value == pytest.approx(20)


def test_nothing_self_reported_enters_a_ranked_row(repository):
    repository.submit("ranked", repository.run("steerability", COMPOSITE, base=1, own=3))
    repository.submit("newer", repository.run("composition", base=5, txt_c=5), marked=False)
    rows = boards(repository)[COMPOSITES]
    assert rows["ranked"].over_base.value == pytest.approx(40)
    assert rows["ranked"].over_text is None
    assert (rows["base"].verified, rows["txt_c"].verified) == (True, False)


def test_a_partial_entry_is_ranked_only_where_it_is_complete(repository):
    repository.submit("whole", repository.run("steerability", own=2))
    runs = repository.run("steerability", ATOMIC, own=5), repository.run("composition", txt_c=3)
    repository.submit("part", *runs)
    shown = boards(repository)
    assert shown[ATOMS]["part"].rank == shown[MIXES]["part"].rank == shown[ALL]["whole"].rank == 1
    assert "part" not in shown[COMPOSITES]
    assert shown[COMPOSITES]["whole"].over_text.value == pytest.approx(-20)
    partial = shown[ALL]["part"]
    assert (partial.rank, partial.score, partial.over_base) == (None, None, None)
    assert len(partial.skill_gains("acc")) == 16
    assert "verified, 16 of 34 skills" in report(repository.build()).render()


def test_a_board_that_nobody_completes_is_there_only_if_needed(repository):
    repository.submit("atoms", repository.run("steerability", ATOMIC))
    assert list(boards(repository)) == [ATOMS]
    repository.submit("few", repository.run("steerability", COMPOSITE[:2]))
    assert list(boards(repository)) == [ATOMS, ALL]


def test_a_prompt_that_nobody_ran_keeps_its_row(repository):
    repository.submit("a", repository.run("steerability", COMPOSITE))
    (table, *_) = report(repository.build()).tables
    assert [row["status"] for row in table.rows if "txt" in row["name"]] == ["control, not run"] * 2


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"setup": {"model": "large"}}, "large"),
        ({"setup": {"dtype": "bfloat16"}}, "bfloat16"),
        ({"setup": {"protocol": "paper"}}, "paper"),
        ({"setup": {"revision": "abc"}}, "revision: abc"),
        ({"setup": {"thinking": False}}, "thinking: False"),
        ({"setup": {"prompt_format": "chat 1"}}, "prompt format: chat 1"),
        ({"limit": 3}, "items a skill: 3"),
    ],
)
def test_incomparable_runs_get_boards_whose_titles_say_why(repository, change, told):
    repository.submit("a", repository.run("composition", limit=2))
    repository.submit("b", repository.run("composition", **{"limit": 2} | change))
    titles = {t.rows[0]["name"]: t.title for t in report(repository.build()).tables[:2]}
    assert told in titles["b"]
    assert told not in titles["a"]


def test_an_unmarked_entry_changes_no_marked_boards_title(repository):
    repository.submit("a", repository.run("composition", limit=2))
    newcomer = repository.run("composition", limit=2, setup={"revision": "abc"})
    repository.submit("b", newcomer, marked=False)
    assert list(boards(repository)) == [MIXES, f"{MIXES} (revision: abc)"]


def test_an_entry_that_differs_from_the_marked_ones_is_flagged(repository, capsys):
    def submit(name, weights="2:a", marked=False, **arms):
        run = repository.run("composition", limit=2, info={"weights": weights}, **arms)
        return repository.submit(name, run, marked=marked)

    for name in "ab":
        submit(name, marked=True)
    submit("older-hash", "b")
    submit("other-weights", "2:b", marked=True)
    folder = submit("other-base", base=0)
    leaderboard = repository.build()
    assert leaderboard.flags == {
        "other-weights": ["the hash of its model's weights is not that of the marked entries"],
        "other-base": ["18 of its 36 base responses differ from the marked entries'"],
    }
    assert "self-reported, flagged" in report(leaderboard).render()
    assert main(["verify", str(folder), "--marks", str(repository.root / "marks")]) == 0
    assert "flagged: 18 of its 36" in capsys.readouterr().out


def test_other_studies_and_second_runs_do_not_count(repository):
    tune = repository.run("steerability", ATOMIC, base=5, own=5, info={"study": "tune"})
    first, second = (repository.run("steerability", s, own=n) for s, n in [(ATOMIC, 2), (None, 5)])
    repository.submit("a", tune, first, second)
    rows = boards(repository)[ATOMS]
    assert (rows["base"].score.value, rows["a"].score.value) == pytest.approx((20, 40))


def test_code_has_a_pass_rate_where_it_was_run(repository):
    ran = repository.run("personalization", limit=None, scores=lambda a: {"passed": a == "own"})
    repository.submit("ran", ran)
    repository.submit("idle", repository.run("personalization", limit=None))
    rows = {row["name"]: row for row in report(repository.build()).tables[0].rows}
    assert list(rows) == ["idle", "ran", "base", "prompt", "named", "random"]
    assert (rows["ran"]["passed"].value, rows["ran"]["match"].items) == (100, 72)
    assert rows["prompt"]["method"] == "the best prompt: named"
    assert (rows["idle"]["passed"], rows["base"]["passed"].value) == (None, 0)


def test_each_transfer_benchmark_has_its_own_board(repository, monkeypatch):
    rows = {
        "gsm8k": [{"question": f"{n} + 1?", "answer": f"So #### {n + 1}"} for n in range(8)],
        "math500": [
            {"problem": f"{n} + 2?", "solution": "", "answer": f"{n + 2}"} for n in range(5)
        ],
    }
    for name, problems in rows.items():
        (repository.root / name).mkdir()
        (repository.root / name / "test.jsonl").write_text("\n".join(map(json.dumps, problems)))
    monkeypatch.setenv("SKILLBENCH_DATA", str(repository.root))
    repository.submit("both", repository.run("transfer", limit=None, own=4, **{"4_shot": 2}))
    repository.submit("one", repository.run("transfer", ["math500"], limit=5, own=3))
    shown = boards(repository)
    assert list(shown["Transfer to MATH-500"])[:3] == ["both", "one", "base"]
    assert shown["Transfer to GSM8K"]["both"].over_text.value == pytest.approx(25)
    assert shown["Transfer to GSM8K"]["both"].over_prompt.value == pytest.approx(25)
    assert shown["Transfer to GSM8K"]["1_shot"].score is None


def test_a_broken_submission_is_reported_and_the_rest_stand(repository, capsys, monkeypatch):
    for name in ("good", "cut", "odd", "stray"):
        repository.submit(name, repository.run("composition", limit=2))
    submissions = repository.root / "submissions"
    (submissions / "cut/composition/records.jsonl.gz").write_bytes(b"not gzip")
    (submissions / "stray/notes.txt").touch()
    monkeypatch.setattr(
        collection, "load_entry", lambda f, **_: 1 / 0 if f.name == "odd" else load_entry(f)
    )
    code, out, err = command(repository, capsys, "--json")
    board, left_out, _ = json.loads(out)["tables"]
    causes = {row["name"]: row["cause"] for row in left_out["rows"]}
    assert (code, board["rows"][0]["name"], list(causes)) == (0, "good", ["cut", "odd", "stray"])
    assert "damaged" in causes["cut"]
    assert err.count("is left out") == 3


def test_an_entry_is_verified_again_only_when_it_changes(repository, monkeypatch):
    folder, seen = repository.submit("a", repository.run("composition", limit=2)), []
    monkeypatch.setattr(
        collection, "load_entry", lambda f, **_: seen.append(f.name) or load_entry(f)
    )
    first = report(repository.build()).render()
    assert (report(repository.build()).render(), seen) == (first, ["a"])

    shutil.copytree(folder, folder.with_name("copy"))
    with (folder / "card.yaml").open("a") as card:
        card.write("description: edited\n")
    assert not any(entry.verified for entry in repository.build().entries.values())
    assert seen == ["a", "a", "copy"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[:-40],
        lambda b: b[: len(b) // 2],
        lambda b: b.replace(b"pca", b"pcb"),
    ],
)
def test_a_damaged_cache_file_is_computed_again(repository, damage):
    repository.submit("a", repository.run("composition", limit=2))
    first = repository.build().entries["a"]
    texts = first.texts()
    first.file.write_bytes(damage(first.file.read_bytes()))
    again = repository.build().entries["a"]
    assert (again.summary, again.texts()) == (first.summary, texts)


def test_a_cache_that_takes_no_files_is_named(repository, capsys):
    repository.submit("a", repository.run("composition", limit=2))
    (repository.root / "cache").touch()
    code, _, err = command(repository, capsys)
    assert (code, "SKILLBENCH_CACHE" in err) == (2, True)


def test_the_caches_key_follows_the_problems_and_the_libraries(tmp_path, monkeypatch):
    key = cache._scorer_sha256.__wrapped__
    monkeypatch.setattr(cache, "tasks", SimpleNamespace(__path__=[tmp_path]))
    keys = {key(), key()}
    (tmp_path / "problems.toml").write_text("changed")
    keys.add(key())
    monkeypatch.setattr(
        cache, "version", lambda name: "9" if name == "math-verify" else version(name)
    )
    assert len({*keys, key()}) == 3


def test_an_entry_that_an_llm_judged_has_its_structural_verdicts_too(repository):
    verdicts = {"scores": lambda arm: {"match": 1, "opposite": 0}, "setup": {"judge": "llm:old"}}
    repository.submit("a", repository.run("personalization", limit=1, **verdicts))
    rates = {b.conditions.setup.judge: b.rows[0].score.value for b in repository.build().boards}
    assert rates == {"llm:old": 100, "structural": 0}


def test_several_processes_build_the_same_board(repository):
    for name in "ab":
        repository.submit(name, repository.run("composition", limit=2, vec=2))
    parallel = report(repository.build(jobs=2))
    shutil.rmtree(repository.root / "cache")
    assert report(repository.build(jobs=1)) == parallel


def test_a_submitters_text_stays_text(repository, capsys):
    method = r"=1+1 | 50% <b>x</b> [a](javascript:f()) \input{x}"
    run = repository.run("composition", limit=2, setup={"model": "m|<i>\x1b[2J"})
    repository.submit("a_b", run, method=method)
    shown = {
        format: command(repository, capsys, "--format", format)[1]
        for format in ("text", "markdown", "csv", "latex", "json")
    }
    assert not any("\x1b" in text for text in shown.values())
    assert method in shown["text"]
    assert r"=1+1 \| 50% \<b\>x\</b\> [a\](javascript:f()) \\input{x}" in shown["markdown"]
    assert r"50\% \textless{}b" in shown["latex"]
    assert r"\input" not in shown["latex"]
    assert next(csv.DictReader(io.StringIO(shown["csv"])))["method"] == f"'{method}"
    assert json.loads(shown["json"])["tables"][0]["rows"][0]["method"] == method


def test_options_that_have_no_effect_are_named(repository, capsys):
    (repository.root / "submissions").mkdir()
    site, address = str(repository.root / "site"), "https://example.org/owner/repository"
    assert "add -o SITE" in command(repository, capsys, "--repository", address)[2]
    assert "no effect" in command(repository, capsys, "-o", site, "--json")[2]
    assert command(repository, capsys, "-o", site, "--repository", address)[::2] == (0, "")


def test_without_entries_only_the_reported_figures_show(repository, capsys):
    code, _, err = command(repository, capsys)
    assert (code, "there is no folder" in err) == (2, True)
    (repository.root / "submissions").mkdir()
    code, out, _ = command(repository, capsys)
    assert code == 0
    assert "Reported by the published study" in out
    assert "nothing to rank" in out


@pytest.mark.parametrize("table", published.BY_SKILL)
def test_the_published_skills_add_up_to_the_published_averages(table):
    *rows, average = table.rows
    assert [row["skill"] for row in rows] == list(COMPOSITE)
    for arm in table.columns[1:]:
        assert fmean(row[arm] for row in rows) == pytest.approx(average[arm], abs=0.051)
