"""The plugin inside real pytest runs."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

TESTS = """
import pytest, torch

@pytest.mark.parametrize("name", ["a|b"])
def test_saved(skillbench, name):
    assert skillbench.model.dtype == torch.float32
    result = skillbench.evaluate(torch.ones(4, 32), skills="detect_carry", quick=True, limit=6)
    result.assert_no_regression()

class TestIt:
    def test_fails(self, skillbench):
        result = skillbench.evaluate(torch.ones(4, 32), skills="detect_carry", quick=True, limit=6)
        result.assert_no_regression()
        result.assert_beats("base", margin=99)
"""
UNRELATED = """
import sys

def test_light():
    assert "skillbench.testing.plugin" in sys.modules
    assert not {"torch", "transformers", "pydantic", "numpy", "scipy"} & sys.modules.keys()
"""


@pytest.fixture
def run(tmp_path):
    def command(tests, *options, status, autoload=False):
        (tmp_path / "test_method.py").write_text(tests)
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-p", "skillbench.testing.plugin", *options],
            cwd=tmp_path,
            env=os.environ | ({} if autoload else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}),
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return command


def test_other_suites_pay_nothing_and_see_nothing(run):
    """Installed by entry point, it must also draw no warning about rewriting the start-up hook."""
    printed = run(UNRELATED, "-q", "-Werror", "-pno:hypothesispytest", status=0, autoload=True)
    assert "skillbench" not in printed.lower()


def test_a_table_that_cannot_be_written_is_refused_before_any_test(run):
    assert "cannot write" in run(UNRELATED, "--skillbench-markdown=.", status=4)


def test_scores_reach_the_terminal_junit_and_markdown_from_an_xdist_worker(
    run, tmp_path, model_folder
):
    outputs = ["--skillbench-save", "--skillbench-markdown=table.md", "--junitxml=junit.xml"]
    printed = run(TESTS, "-pxdist", "-n1", f"--skillbench-model={model_folder}", *outputs, status=1)
    assert "1 failed, 1 passed" in printed
    assert "AssertionError: logprob against base. No significant gain" in printed
    assert "result.py" not in printed
    first, second = sorted(path.name for path in (tmp_path / "baselines/test_method").iterdir())
    assert (first, second[:15]) == ("TestIt.test_fails.jsonl", "test_saved-a-b-")

    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    passed, failed = (
        {p.get("name"): float(p.get("value")) for p in case.iter("property")} for case in cases
    )
    score = passed["skillbench.logprob.value"]
    assert passed["skillbench.logprob.low"] < score < 0
    assert failed["skillbench.logprob.over_base.p"] > 0.05
    markdown = (tmp_path / "table.md").read_text(encoding="utf-8")
    assert r"test_saved[a\|b]" in markdown
    for table in (printed.split("= skillbench =")[1].split("short test summary")[0], markdown):
        assert (table.count(f"{score:.1f} ["), table.count(" saved")) == (2, 2)
        assert "FAILED" in table
