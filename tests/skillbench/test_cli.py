import json
import os
import subprocess
import sys

import pytest
import torch

from skillbench import DirectionSet
from skillbench.cli import main
from skillbench.interventions.direction_set import Metadata
from skillbench.leaderboard.reports.escapes import printable

ROW = {"id": 1, "response": "So \\boxed{−4}", "answer": "-4", "kind": "number"}
LINE = json.dumps(ROW, ensure_ascii=False)


@pytest.fixture
def run(capsys):
    def command(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("arguments", [[], ["extract", "--help"], ["data", "math", "--limit", "1"]])
def test_torch_loads_only_where_a_model_is_needed(arguments):
    code = (
        f"import sys, skillbench.cli as c; sys.exit(c.main({arguments}) or 'torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout


def test_data(run):
    assert len(rows(run("data", "math", "--protocol", "lite"))) == 34 * 30
    (item,) = rows(
        run("data", "math", "--skills", "long_division", "--split", "train", "--limit", 1)
    )
    assert list(item) == [
        *("id", "skill", "parts", "split", "fact", "question", "answer", "kind", "derivation")
    ]
    assert (item["skill"], item["split"]) == ("long_division", "train")


@pytest.mark.parametrize(
    "saved",
    [
        f"{LINE}\n{LINE}\n",
        f"{LINE}\r\n{LINE}",
        f"\ufeff{LINE}\r{LINE}\r",
        f"\n{LINE}\n \n{LINE}\n\n",
    ],
)
def test_score_reads_files_as_they_are_saved(run, tmp_path, saved):
    (path := tmp_path / "rows.jsonl").write_bytes(saved.encode())
    scores = {"correct": True, "correct_lenient": True, "boxed": True, "extracted": "−4"}
    assert rows(run("score", path)) == [ROW | scores] * 2


@pytest.mark.parametrize(
    ("answer", "kind", "box"),
    [
        (4, "Number", "4"),
        (5e-7, "number", "0.0000005"),
        ([1, 2], "list", "1, 2"),
        (False, "boolean", "no"),
    ],
)
def test_score_takes_answers_that_are_not_strings(run, tmp_path, answer, kind, box):
    row = {"response": f"\\boxed{{{box}}}", "answer": answer, "kind": kind}
    (path := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    assert rows(run("score", path))[0]["correct"] is True


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{LINE}\n{{oops\n".encode(), "line 2: not JSON"),
        (b"[1]", "line 1: not a JSON object"),
        (b'{"response": "1", "kind": "number"}', "line 1: there is no answer"),
        (json.dumps(ROW | {"kind": "numbr"}).encode(), "line 1: unknown kind"),
        (LINE.encode("utf-16"), "not UTF-8"),
        (b" " * 5 * 2**20 + b"{}", "line 1: the line is over the limit"),
        (b"", "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_score_names_the_line_and_the_cause(run, tmp_path, content, message):
    (path := tmp_path / "rows.jsonl").write_bytes(content)
    assert message in run("score", path, status=2)


def test_extract_then_combine_then_show(run, model_folder, tmp_path):
    made, mixed = tmp_path / "made.safetensors", tmp_path / "mixed.safetensors"
    skills = "list_index,list_length"
    run(
        "extract",
        "--model",
        model_folder,
        "--skills",
        skills,
        "--limit",
        4,
        "--layers",
        -1,
        "-o",
        made,
    )
    run("directions", "combine", made, "mix = list_index - list_length", "2*mix", "-o", mixed)
    assert sorted(tmp_path.iterdir()) == [made, mixed]

    loaded = DirectionSet.load(mixed)
    difference = loaded["list_index"].vectors - loaded["list_length"].vectors
    torch.testing.assert_close(loaded["combined"].at_unit_scale(), 2 * difference)
    shown = json.loads(run("directions", "show", mixed, "--json"))
    assert shown["command"].startswith(f"skillbench extract --model {model_folder} --skills")
    assert shown["expressions"] == {"mix": "list_index - list_length", "combined": "2*mix"}
    assert {row["layers"] for row in shown["directions"]} == {"-1"}
    assert "list_length" in run("directions", "show", mixed)


def test_show_gives_a_tuned_strength_once(run, tmp_path):
    metadata = Metadata(tuned={"a": {"alpha": 0.375}})
    DirectionSet({"a": torch.ones(2, 4)}, metadata).save(tmp_path / "tuned.safetensors")
    assert run("directions", "show", tmp_path / "tuned.safetensors").count("0.375") == 1


def test_try_shows_both_arms_and_obeys_the_strength(run, model_folder, direction_file):
    command = ["try", "--model", model_folder, "--directions", direction_file, "--select", "a - b"]
    command += ["--max-new-tokens", 8, "hello"]
    none, strong = (json.loads(run(*command, "--json", "--alpha", alpha)) for alpha in (0, 50))
    assert none["base"] == none["steered"] == strong["base"] != strong["steered"]
    assert run(*command).splitlines()[0].split() == ["base", "|", "steered:", "a", "-", "b"]


@pytest.mark.parametrize(
    ("scale", "advice"), [("unit", "try --scale residual"), ("residual", "--alpha above 1e-09")]
)
def test_try_advises_what_was_not_tried(capsys, model_folder, direction_file, scale, advice):
    command = f"try --model {model_folder} --directions {direction_file} --select a hello"
    assert main([*command.split(), "--max-new-tokens=2", "--scale", scale, "--alpha=1e-9"]) == 0
    assert advice in capsys.readouterr().err


def test_a_models_text_cannot_drive_the_terminal():
    assert printable("é\x1b[2J\r\nb") == "é\\x1b[2J\\r\nb"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data math --skills detect_cary", "did you mean 'detect_carry'"),
        ("data maths", "did you mean 'math'"),
        ("data math --split dev", "unknown split"),
        ("data math --limt 3", "--limit"),
        ("data math --limit 0", "--limit"),
        ("data math --prompt txt_c", "is atomic"),
        ("score missing.jsonl", "No such file"),
        ("directions show missing.safetensors", "no such file"),
        ("directions combine {file} a=b -o out", "is taken"),
        ("extract --model {model} --dtype float8 -o out", "unknown dtype"),
        ("extract --model {model} --device cuda:99 -o out", "no device"),
        ("extract --model {model} --layers 9 -o out", "within blocks 0-3"),
        ("extract --model {model} -o .", "cannot write"),
        ("extract --model ./missing -o out", "cannot load the model './missing'"),
        ("try --model {model} --select a hello", "no directions ship for"),
    ],
)
def test_bad_input_is_one_line(
    run, model_folder, direction_file, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    printed = run(*arguments.format(model=model_folder, file=direction_file).split(), status=2)
    assert printed.splitlines()[-1].startswith("error: ")
    assert message in printed.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_output_is_utf_8_in_any_locale(tmp_path):
    (tmp_path / "Γ").mkdir()
    command = [sys.executable, "-m", "skillbench", "verify", tmp_path / "Γ"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    assert "'Γ' cannot name a folder" in done.stdout.decode()
