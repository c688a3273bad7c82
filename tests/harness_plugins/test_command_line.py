"""The installed `lm_eval` command, in processes of its own."""

import json
import os
import socket
import subprocess
import sys

import pytest

SHORT = ["--limit", "3", "--gen_kwargs", "max_gen_toks=6"]
TASK = "skillset_math_detect_carry_lite"
# A thread of Gloo's that outlives the interpreter aborts the process, but only now and then.
WATCHED_LM_EVAL = """
import atexit, pathlib, runpy

@atexit.register  # first in, so last out
def list_threads():
    names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
    print(f"Gloo's threads at exit: {[name for name in names if 'gloo' in name]}")

runpy.run_module("lm_eval", run_name="__main__")
"""


def python(*arguments, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        encoding="utf-8",
        cwd=cwd,
        env=os.environ | {"OMP_NUM_THREADS": "1"} | environment,
    )


def responses(folder):
    (path,) = folder.glob("*/samples_*.jsonl")
    samples = map(json.loads, path.read_text(encoding="utf-8").split("\n")[:-1])
    return sorted((sample["doc_id"], sample["filtered_resps"]) for sample in samples)


def test_the_hook_imports_nothing_at_start_up(tmp_path):
    code = "import sys; print(*(name for name in sys.modules if 'skillbench' in name))"
    loaded = python("-c", code, cwd=tmp_path).stdout.split()
    assert [name for name in loaded if not name.startswith("__editable__")] == [
        "_skillbench_startup"
    ]


@pytest.mark.parametrize(("switch", "expected"), [("", "True True"), ("1", "True False")])
def test_the_model_joins_lm_evals_own_unless_the_hook_is_off(switch, expected):
    code = (
        "import lm_eval.models; from lm_eval.api.registry import model_registry as r;"
        "print('hf' in r, 'steered_hf' in r)"
    )
    assert python("-c", code, SKILLBENCH_NO_HOOK=switch).stdout.strip() == expected


def test_a_broken_install_does_not_break_lm_eval():
    code = "import sys; sys.modules['skillbench'] = None; import lm_eval.models"
    result = python("-c", code)
    assert result.returncode == 0
    assert "could not extend lm_eval.models" in result.stderr


def test_hf_runs_skillset_tasks_beside_a_users_own(model_folder, tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"q": "Hi", "options": ["a", "b"], "label": 0}\n')
    (tmp_path / "mine.yaml").write_text(
        "task: mine\ndataset_path: json\ndataset_kwargs: {data_files: {test: rows.jsonl}}\n"
        "test_split: test\noutput_type: multiple_choice\n"
        "doc_to_text: q\ndoc_to_choice: options\ndoc_to_target: label\n"
    )
    code = (
        "from lm_eval.__main__ import cli_evaluate; from lm_eval.tasks import TaskManager;"
        "load = TaskManager.load;"
        "TaskManager.load = lambda m, t: print('gsm8k' in m.all_tasks) or load(m, t);"
        "cli_evaluate()"
    )
    arguments = ["--model", "hf", "--model_args", f"pretrained={model_folder}", *SHORT]
    result = python(
        "-c", code, *arguments, "--include_path", ".", "--tasks", f"mine,{TASK}", cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("True")
    assert "|mine" in result.stdout
    assert f"|{TASK}" in result.stdout


def test_two_processes_give_the_responses_of_one(model_folder, direction_file, tmp_path):
    settings = f"pretrained={model_folder},directions={direction_file},alpha=30,dtype=float32"
    command = ["-m", "lm_eval", "--model", "steered_hf", "--model_args", settings, "--tasks", TASK]
    command += [*SHORT, "--log_samples", "--output_path"]
    one = python(*command, tmp_path / "one")
    assert one.returncode == 0, one.stderr
    assert "Custom kwargs" not in one.stderr

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # On CPUs, `accelerate launch` starts several processes only through its multi-GPU launcher.
    launcher = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2]
    launcher += ["--main_process_ip", "127.0.0.1", "--main_process_port", port]
    (script := tmp_path / "watched.py").write_text(WATCHED_LM_EVAL)
    two = python(*launcher, script, *command[2:], tmp_path / "two", ACCELERATE_USE_CPU="1")
    assert two.returncode == 0, two.stderr
    assert two.stdout.count("Gloo's threads at exit: []") == 2, two.stdout
    assert two.stderr.count("skillbench audit") == 1
    assert "on rank 1" in two.stderr
    assert responses(tmp_path / "two") == responses(tmp_path / "one")
    assert len(responses(tmp_path / "one")) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tasks", f"{TASK},hellaswag"], "those of hellaswag do not"),
        (["--tasks", "skillset_math_detect_cary"], "did you mean 'skillset_math_detect_carry'?"),
        (
            ["--tasks", TASK, "--model_args", "pretrained=nobody/nothing,directions=none"],
            "cannot load the model 'nobody/nothing'",
        ),
    ],
)
def test_bad_input_exits_with_one_line(arguments, message):
    result = python("-m", "lm_eval", "--model", "steered_hf", *arguments, HF_HUB_OFFLINE="1")
    assert result.returncode == 2
    assert "Traceback" not in result.stderr
    assert message in result.stderr.splitlines()[-1]
