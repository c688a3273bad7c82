"""`skillbench submit` and `verify --rerun`, on a tiny model."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
import torch

from skillbench import DirectionSet, Engine, extraction, training
from skillbench.cli import main
from skillbench.engine import Response
from skillbench.exchange import sources
from skillbench.leaderboard import entries
from skillbench.leaderboard.board import build
from skillbench.leaderboard.entries.origins import BUILT_IN_METHODS
from skillbench.leaderboard.reports.audit import audit_of
from skillbench.leaderboard.runs.folder import Run
from skillbench.studies.plan import Choices
from skillbench.submission.missing_runs import from_scratch
from skillbench.tasks import math
from skillbench.tasks.code.items import BUDGETS
from skillbench.tasks.code.llm import ServerError
from skillbench.tasks.code.llm_judge import LlmJudge
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.everyday import EVERYDAY
from skillbench.tasks.inputs.files import cache_folder
from skillbench.tasks.protocols import LITE, PROTOCOLS

CARD = "--author Ada --licence MIT --method random --trained-on nothing --no-audit"
SMALL = "--skills compare_values --limit 6 --alpha 40"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SKILLBENCH_CACHE", str(tmp_path / "cache"))

    def command(line, status=0):
        code, printed = main(line.split()), capsys.readouterr()
        assert code == status, printed
        return printed.err if status == 2 else printed.out

    return command


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "lite", replace(LITE, max_new_tokens=4))
    monkeypatch.setitem(BUDGETS, "lite", 4)


@pytest.fixture
def submit(cli, short, model_folder, direction_file):
    def command(name, more=SMALL):
        given = f"--model {model_folder} --directions {direction_file}"
        return Path(cli(f"submit --name {name} {CARD} {given} {more}").strip())

    return command


@pytest.fixture
def review(cli, model_folder):
    return lambda folder, status=0, more="": cli(
        f"verify {folder} --rerun 50 --fresh 2 --model {model_folder} {more}", status
    )


@pytest.fixture
def generated(monkeypatch):
    """Every request that reaches the model."""
    requests, stream = [], Engine.stream_responses
    monkeypatch.setattr(
        Engine, "stream_responses", lambda self, rs: requests.extend(rs) or stream(self, rs)
    )
    return requests


@pytest.fixture
def code_file(tmp_path, directions):
    DirectionSet(dict.fromkeys(DIRECTIONS, directions["a"].vectors)).save(tmp_path / "code")
    return tmp_path / "code"


def forge(folder, record=lambda r: {}, **info):
    entry, forged = entries.load_entry(folder), folder.with_name("fake")
    runs = [
        Run(run.info.model_copy(update=info), [replace(r, **record(r)) for r in run.records])
        for run in entry.runs
    ]
    entries.pack(runs, folder / "directions.safetensors", entry.card, forged)
    return forged


def test_one_command_leads_from_a_file_to_an_entry_that_is_marked(
    cli, submit, review, code_file, directions, transfer_data, tmp_path
):
    DirectionSet({**directions, **DirectionSet.load(code_file)}).save("both")
    skills = "--skills reverse_list,gsm8k,dfs_vs_bfs"
    folder = submit("mine", f"{skills} --limit 2 --alpha 40 --directions {tmp_path}/both")
    assert folder == Path("leaderboard/submissions/mine")
    entry = entries.verify(folder)
    assert {run.info.study: set(run.info.arms) for run in entry.runs} == {
        study: set(rules.needed) for study, rules in entries.RANKED.items()
    }
    assert {run.info.setup.dtype for run in entry.runs} == {"float32"}
    assert not any(str(tmp_path.parent).encode() in f.read_bytes() for f in folder.rglob("*.*"))
    assert "Paired gains" in cli(f"report {folder}/composition")

    assert "self-reported" in cli(f"verify {folder}")
    printed = review(folder)
    assert "composition: 0 of 10 regenerated responses differ" in printed
    assert "passed differs from the sandboxed tests on 0 of 8" in printed
    assert "transfer: its items are fixed" in printed
    assert entries.is_marked(entry)
    records = sum(len(run.records) for run in entry.ranked)
    assert f"marked, on a rerun of {records} responses" in cli(f"verify {folder}")


def test_a_run_goes_in_as_it_is_and_keeps_its_draws(
    cli, short, model_folder, direction_file, generated
):
    cli(f"run steerability --model {model_folder} --directions {direction_file} {SMALL} -o run")
    generated.clear()
    shutil.rmtree(cache_folder())
    cli(f"submit run --name mine {CARD}")
    assert generated == []
    assert entries.verify("leaderboard/submissions/mine").runs[0].records == Run.load("run").records
    assert "there already" in cli(f"submit run --name mine {CARD}", 2)
    assert "cannot name a folder" in cli(f"submit run --name ../out {CARD}", 2)
    assert "not another" in cli(f"submit run --name new --model another {CARD}", 2)
    assert "its own --alpha" in cli(f"submit run --name new --alpha 1 {CARD}", 2)
    assert "test split" in cli(f"submit run --name new {CARD} --trained-on test", 2)


def test_an_lm_eval_run_gets_the_arms_that_it_lacks(
    cli, short, review, generated, model_folder, direction_file, code_file
):
    """Its runs are a study's, an arm at a time, as tests/harness_plugins shows."""
    given = f"--model {model_folder} --directions {direction_file}"
    exact = "--dtype float32"  # in bfloat16, which some CPUs choose, a rerun compares only scores
    cli(f"run composition {given} {exact} --skills reverse_list --limit 1 --arms vec -o both")
    shutil.rmtree(cache_folder())
    both = Run.load("both")
    for name, arm in both.info.arms.items():
        source = both.info.directions if arm.select else None
        alone = {"study": "lm_eval", "arms": {name: arm}, "size": 1, "directions": source}
        record = replace(both.by_arm[name][0], **{} if source else {"response": "Lent."})
        Run(both.info.model_copy(update=alone), [record]).save(Path(name))
    generated.clear()
    line = f"submit --name mine {CARD} base vec"
    assert "completes no steered one" in cli(f"submit --name mine {CARD} {given} base", 2)
    assert "give --directions" in cli(line, 2)
    assert "another direction file" in cli(f"{line} --directions {code_file}", 2)
    folder = cli(f"{line} --directions {direction_file}").strip()
    assert len(generated) == 3  # txt_c, txt_cot and random
    assert entries.verify(folder).runs[0].by_arm["base"][0].response == "Lent."
    assert "composition: 1 of 5 regenerated" in review(folder, 1, "--fresh 1")


def test_an_entry_takes_its_boards_dtype_and_a_marked_entrys_base(submit, review, generated):
    def bases_generated(name):
        shutil.rmtree(cache_folder())
        generated.clear()
        assert entries.load_entry(submit(name)).runs[0].info.setup.dtype == "bfloat16"
        return sum(request.steering is None for request in generated)

    first = submit("first", f"{SMALL} --dtype bfloat16")
    assert bases_generated("second") == 6
    review(first)
    assert bases_generated("third") == 0


def test_a_forged_response_is_caught_by_the_model_and_not_the_cache(cli, submit, review, generated):
    honest = submit("mine")
    forged = forge(
        honest, lambda r: {"response": f"\\boxed{{{r.answer}}}"} if r.arm == "own" else {}
    )
    assert "own is +100.0" in cli(f"verify {forged}")
    generated.clear()
    assert "FAILED: steerability: 6 of 18 regenerated" in review(f"{forged} {honest}", 1)
    assert [entries.is_marked(entries.load_entry(f)) for f in (forged, honest)] == [False, True]
    assert len(generated) >= 2 * 18


def test_a_gain_that_holds_only_on_the_public_items_is_caught(submit, review, monkeypatch):
    public = math.items("add_multiple_numbers", limit=20)

    def by_heart(engine, requests):
        for index, request in enumerate(requests):
            prompt = engine.tokenizer.decode(request.prompt)
            known = [item.answer for item in public if request.steering and item.question in prompt]
            yield index, Response(f"\\boxed{{{known[0]}}}" if known else "Pass.", (1,), "stop")

    monkeypatch.setattr(Engine, "stream_responses", by_heart)
    printed = review(submit("mine", "--skills add_multiple_numbers --limit 20"), 1, "--fresh 20")
    assert "ok: steerability: 0 of 50 regenerated" in printed
    assert "FAILED: steerability: the gain is" in printed
    assert not entries.MARKS.exists()


def test_a_rerun_takes_its_fresh_items_from_the_split_fresh(submit, review, generated, tokenizer):
    folder = submit("mine")
    review(folder, more="--seed 7")
    prompts = "".join(tokenizer.decode(request.prompt) for request in generated)
    assert all(
        item.question in prompts for item in math.items("compare_values", "fresh", limit=2, seed=7)
    )


def test_a_false_pass_is_caught(submit, review, code_file):
    folder = submit("mine", f"--directions {code_file} --skills dfs_vs_bfs --limit 1")
    forged = forge(folder, lambda r: {"scores": r.scores | {"passed": int(r.arm == "own")}})
    assert "FAILED: personalization: passed differs" in review(forged, 1)


def test_an_entry_whose_judge_is_retired_is_ranked_by_its_structural_verdicts(
    submit, review, code_file, monkeypatch
):
    def answers(status):
        monkeypatch.setattr(LlmJudge, "matches", Mock(side_effect=ServerError("no", status)))

    folder = submit("mine", f"--directions {code_file} --skills code --limit 1")
    setup = entries.load_entry(folder).runs[0].info.setup.model_copy(update={"judge": "llm:old"})
    judged = forge(folder, setup=setup)
    answers(500)
    review(judged, 1)
    answers(404)
    assert "llm:old is no longer served" in review(judged)
    boards = build(entries.SUBMISSIONS, entries.MARKS).boards
    ranks = {
        b.conditions.setup.judge: row.rank for b in boards for row in b.rows if row.name == "fake"
    }
    assert ranks == {"structural": 1, "llm:old": None}


def test_false_settings_are_caught(submit, review):
    steering = {arm: {"alpha": 1} for arm in ("own", "random")}
    assert "steering.own" in review(forge(submit("mine"), steering=steering), 1)


def test_the_built_in_methods_are_known_without_torch():
    assert {*extraction.METHODS, *training.METHODS} <= BUILT_IN_METHODS


def test_an_entrys_commands_make_its_runs_again(
    submit, directions, code_file, transfer_data, model_folder
):
    DirectionSet({**directions, **DirectionSet.load(code_file)}).save("both")
    chosen = "--skills reverse_list,gsm8k,dfs_vs_bfs --limit 1 --alpha -40 --layers 1-2"
    entry = entries.verify(submit("mine", f"{chosen} --directions both"))
    Path("both").unlink()
    shutil.rmtree(cache_folder())
    shutil.copytree(model_folder, entry.ranked[0].info.setup.model)
    for run in entry.ranked:
        words = shlex.split(entries.reproducing_command(entry.name, entry.card, run.info))
        assert main(words[1:]) == 0
        again = Run.load(words[-1])
        assert again.info.arms == run.info.arms
        assert again.by_item == run.by_item


def test_a_file_on_the_hub_is_checked_against_its_hash(
    submit, review, monkeypatch, direction_file, code_file
):
    monkeypatch.setattr(sources, "_download", lambda address: Path(direction_file))
    folder = submit("mine", f"{SMALL} --directions hf://owner/repo/file")
    assert not (folder / "directions.safetensors").exists()
    review(folder)
    monkeypatch.setattr(sources, "_download", lambda address: code_file)
    assert "is not the file that the card names" in review(folder, 1)


def test_a_rerun_loads_no_unnamed_model_no_pickle_and_no_remote_code(
    cli, submit, review, tiny, model_folder, monkeypatch
):
    folder = submit("mine")
    assert "give it as --model" in review(folder, 1, "--model another")

    pickled = shutil.copytree(model_folder, Path("pickled", Path(model_folder).name).absolute())
    (pickled / "model.safetensors").unlink()
    torch.save(tiny("qwen3").state_dict(), pickled / "pytorch_model.bin")
    assert "cannot load the model" in review(folder, 1, f"--model {pickled}")

    coded = shutil.copytree(model_folder, Path("coded", Path(model_folder).name).absolute())
    (coded / "config.json").write_text('{"model_type": "x", "auto_map": {"AutoConfig": "x.X"}}')
    (coded / "x.py").write_text("open('ran', 'w').close()")
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    assert "custom code" in review(folder, 1, f"--model {coded}")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("skills", "method"),
    [("dfs_vs_union_find", "mean_diff"), ("list_index,dfs_vs_union_find", "pca, mean_diff")],
)
def test_the_card_names_the_methods_of_the_directions_entered(
    cli, short, model_folder, skills, method
):
    given = f"--model {model_folder} --limit 2"
    cli(f"extract {given} --skills list_index,dfs_vs_union_find -o both.safetensors")
    card = "--name both --author Ada --licence MIT --no-audit"
    folder = cli(f"submit {given} {card} --directions both.safetensors --skills {skills}")
    assert entries.verify(folder.strip()).card.method == method


@pytest.mark.parametrize(
    ("held", "entered"),
    [
        (math.SKILLS, math.SKILLS),
        (math.ATOMIC, math.ATOMIC),
        ([*math.COMPOSITE, "detect_carry"], math.COMPOSITE),
    ],
)
def test_a_file_enters_the_widest_board_that_it_fills(held, entered):
    choices = Choices(DirectionSet({name: torch.ones(4, 32) for name in held}), limit=1)
    (pending,) = from_scratch(choices, ["steerability"])
    assert pending.experiment.plan.items.skills == tuple(entered)


AUDITED = "--author Ada --licence MIT --method mine --trained-on nothing"
FEW = "--skills compare_values --limit 2 --alpha 40 --dtype float32"
AUDIT = {"steerability", "prompts", "reworded", "harder", "side-effects"}


@pytest.fixture
def audited(cli, short, model_folder, direction_file):
    """Submits with the audit. Everyday responses are cut short too."""

    def command(name, more=FEW):
        given = f"--model {model_folder} --directions {direction_file}"
        return Path(cli(f"submit --name {name} {AUDITED} {given} {more}").strip())

    with patch.dict(EVERYDAY.budgets, lite=4):
        yield command


def test_a_new_entry_holds_its_audit_and_lends_all_that_is_unsteered(audited, review, generated):
    first = audited("first")
    entry = entries.verify(first)
    assert {run.info.study for run in entry.checked} == AUDIT
    assert all(line.figure for line in audit_of(entry.runs).lines.values())
    printed = review(first)
    assert all(f"ok: {study}: 0 of" in printed for study in AUDIT)
    assert "Had 1 of all 6 been forged" in printed  # side effects: its drifts are no responses
    assert "0 of 4 drifts that were measured again differ" in printed

    shutil.rmtree(cache_folder())
    generated.clear()
    audited("second", f"{FEW} --alpha 20")
    unsteered = {request.prompt for request in generated if request.steering is None}
    assert len(unsteered) == 2  # drift is measured along the tokens of two everyday responses


def test_a_false_drift_is_caught(audited, review):
    lowered = forge(
        audited("mine"),
        lambda r: {"scores": {"drift": r.scores["drift"] / 2}} if r.arm == "own drift" else {},
    )
    assert "FAILED: side-effects: 2 of 4 drifts" in review(lowered, 1)


def test_an_audits_folder_goes_in_as_it_is_and_a_bare_run_is_completed(
    cli, audited, model_folder, direction_file, generated
):
    given = f"--model {model_folder} --directions {direction_file} {FEW}"
    cli(f"audit {given} -o audit")
    cli(f"run steerability {given} --arms own -o bare")
    generated.clear()
    with patch("skillbench.engine.open_engine", side_effect=AssertionError):
        whole = entries.verify(cli(f"submit audit --name whole {AUDITED}").strip())
    completed = entries.verify(cli(f"submit bare --name completed {AUDITED}").strip())
    assert [run.by_item for run in whole.runs] == [run.by_item for run in completed.runs]
    assert {run.info.study for run in whole.checked} == AUDIT


@pytest.mark.parametrize(
    ("more", "board"),
    [
        ("--skills reverse_list --studies composition", "Vector composition"),
        ("--skills gsm8k", "Transfer to GSM8K"),
        ("--skills dfs_vs_bfs --suite code-wide --directions code", "Code solved as asked"),
        ("--skills detect_carry --operation ablate --alpha 1", "Own direction, all skills"),
    ],
)
def test_every_kind_of_entry_is_audited_marked_and_on_its_board(
    audited, review, code_file, transfer_data, more, board
):
    review(audited("mine", f"--limit 1 --alpha 40 {more}"))
    (shown,) = build(entries.SUBMISSIONS, entries.MARKS).boards
    rows = {row.name: row for row in shown.rows}
    assert (shown.title, rows["mine"].verified, len(rows["prompt"].sheets)) == (board, True, 1)
    assert rows["mine"].operation == ("ablate" if "ablate" in more else "add")
    assert rows["mine"].parameters == 4 * 32


def test_a_task_of_ones_own_is_refused_with_its_cause(cli, short, model_folder, directions):
    rows = "".join(f"{n} + 1?,{n + 1}\n" for n in range(60))
    Path("a.csv").write_text(f"question,answer\n{rows}")
    DirectionSet({"a": directions["a"]}).save("d")
    cli(f"run steerability --model {model_folder} --directions d --data a.csv --limit 1 -o run")
    assert "a task of its own" in cli(f"submit run --name mine {CARD}", 2)
