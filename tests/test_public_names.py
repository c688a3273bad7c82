"""docs/python.md lists the public names, and the notebook is stored as it should be."""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import skillbench
from skillbench.testing.fixture import SkillBench

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
LISTED = [
    (module, name)
    for module, names in re.findall(r"^\| `(skillbench[\w.]*)` \| (.*?) \|", PAGE, re.MULTILINE)
    for name in re.findall(r"`(\w+)`", names)
]


def test_every_listed_name_imports():
    assert len(LISTED) > 100
    assert [
        (module, name) for module, name in LISTED if not hasattr(import_module(module), name)
    ] == []


def test_every_name_of_the_top_package_is_listed():
    assert {name for module, name in LISTED if module == "skillbench"} == set(skillbench.__all__)


def test_every_argument_of_evaluate_is_on_the_page_and_in_the_fixture():
    arguments = set(inspect.signature(skillbench.evaluate).parameters)
    assert {name for name in arguments if not re.search(f"`{name}=?`", PAGE)} == set()
    of_the_session = {"model", "tokenizer", "revision", "dtype", "device", "cache"}
    in_fixture = set(inspect.signature(SkillBench.evaluate).parameters)
    assert arguments - in_fixture == of_the_session | {"arms", "drift"}


def test_the_notebook_holds_no_outputs():
    cells = json.loads((ROOT / "examples" / "own_task.ipynb").read_text(encoding="utf-8"))["cells"]
    assert {bool(cell["outputs"]) for cell in cells if cell["cell_type"] == "code"} == {False}
