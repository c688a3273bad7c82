import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from lm_eval.tasks import TaskManager

from skillbench.harness_plugins.registration import TASK_FOLDER
from skillbench.tasks import harness
from skillbench.tasks.math import ATOMIC, COMPOSITE, items

SUBJECTS = ["", "_atomic", "_composite", *(f"_{skill}" for skill in ATOMIC + COMPOSITE)]
NO_TEXT_PROMPT = ["_atomic", *(f"_{skill}" for skill in ATOMIC)]


@pytest.fixture(scope="module")
def manager():
    return TaskManager(include_path=TASK_FOLDER, include_defaults=False, metadata={"alpha": 2})


def test_a_folder_is_brought_up_to_date_and_then_only_read(tmp_path, monkeypatch):
    files = {"kept.yaml": "a", "changed.yaml": "b", "new.yaml": "c"}
    for name in ("kept.yaml", "changed.yaml", "stale.yaml", ".new.yaml.1.tmp"):
        (tmp_path / name).write_text("a")
    harness.write(tmp_path, files)
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert written == files | {".new.yaml.1.tmp": "a"}
    monkeypatch.setattr(harness, "write_whole", pytest.fail)
    harness.write(tmp_path, files)


def test_the_yaml_is_made_with_only_what_a_build_requires():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    others = {re.split(r"[<>=]", each)[0] for each in project["project"]["dependencies"]}
    others -= {re.split(r"[<>=]", each)[0] for each in project["build-system"]["requires"]}
    missing = ["yaml", "sympy", *(name.replace("-", "_") for name in others)]
    code = (
        f"import runpy, sys; sys.modules |= dict.fromkeys({missing});"
        "runpy.run_module('skillbench.tasks.math.harness', run_name='__main__');"
        "runpy.run_module('skillbench.tasks.lm_eval_yaml', run_name='__main__')"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert Path(result.stdout.strip(), "math", "skillset_math.yaml").exists()


def test_the_names(manager):
    never_harder = {f"_{skill}" for skill in ATOMIC if not items(skill, "harder", limit=1)}
    assert len(never_harder) == 4
    assert {name for name in manager.all_tasks if name.split("_")[1] == "math"} == {
        f"skillset_math{subject}{style}{protocol}"
        for subject in SUBJECTS
        for style in ("", "_txt_c", "_txt_cot", "_reworded", "_harder")
        if not ("txt" in style and subject in NO_TEXT_PROMPT)
        if not (style == "_harder" and subject in never_harder)
        for protocol in ("", "_lite")
    }


@pytest.mark.parametrize(
    ("style", "skills"),
    [("", 34), ("_txt_c", 18), ("_txt_cot", 18), ("_reworded", 34), ("_harder", 30)],
)
@pytest.mark.parametrize(("protocol", "size", "budget"), [("", 100, 4096), ("_lite", 30, 256)])
def test_every_task_loads(manager, style, skills, protocol, size, budget):
    tasks = manager.load([f"skillset_math{style}{protocol}"])["tasks"]
    assert len(tasks) == skills
    for name, task in tasks.items():
        doc = task.eval_docs[0]
        assert name == f"skillset_math_{doc['skill']}{style}{protocol}"
        assert len(task.eval_docs) == size
        assert task.config.generation_kwargs == {
            "until": [],
            "do_sample": False,
            "max_gen_toks": budget,
        }
        assert ("Procedure:" in task.doc_to_text(doc)) == ("txt" in style)
        assert doc["split"] == (style[1:] if style in ("_reworded", "_harder") else "test")
        right = task.process_results(doc, [f"\\boxed{{{task.doc_to_target(doc)}}}"])
        assert right == {"acc": 1, "acc_lenient": 1, "boxed": 1}
        assert task.process_results(doc, [""]) == {"acc": 0, "acc_lenient": 0, "boxed": 0}
