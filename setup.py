"""Adds what `lm_eval` needs to a build: the start-up hook and the tasks' YAML.

See docs/lm-eval.md.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py


class BuildWithHook(build_py):
    def run(self) -> None:
        super().run()
        # An editable wheel takes nothing from build_lib, and is packed from install_lib.
        install_lib = self.get_finalized_command("install").install_lib
        site = Path(install_lib if self.editable_mode else self.build_lib)
        site.mkdir(parents=True, exist_ok=True)
        shutil.copyfile("harness_plugins/startup.py", site / "_skillbench_startup.py")
        (site / "skillbench.pth").write_text("import _skillbench_startup\n")
        # The hook also writes a checkout's YAML, so one without symbolic links may fail here.
        subprocess.run(
            [sys.executable, "-B", "-m", "skillbench.tasks.lm_eval_yaml"],
            cwd="." if self.editable_mode else self.build_lib,
            check=not self.editable_mode,
        )


OTHER_FOLDERS = ("harness_plugins", "leaderboard", "tasks")  # installed inside `skillbench`
packages = {
    name if name.startswith("skillbench") else f"skillbench.{name}"
    for name in find_packages(include=[f"{top}*" for top in ("skillbench", *OTHER_FOLDERS)])
}
setup(packages=sorted(packages), cmdclass={"build_py": BuildWithHook})
