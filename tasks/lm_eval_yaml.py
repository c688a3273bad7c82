"""The YAML of all of SkillBench's lm-eval tasks, made from the suites' tables.

A build runs this module, and the start-up hook calls it, so that a checkout is never behind.
"""

from functools import cache
from pathlib import Path

from skillbench.tasks import harness
from skillbench.tasks.code import harness as code
from skillbench.tasks.math import harness as math
from skillbench.tasks.transfer import harness as transfer


@cache
def write_tasks() -> Path:
    """The folder of tasks, brought up to date."""
    for suite in (math, code, transfer):
        harness.write(suite.FOLDER, suite.yaml_files())
    return harness.TASK_FOLDER


if __name__ == "__main__":
    print(write_tasks())
