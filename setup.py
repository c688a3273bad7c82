"""Installs the start-up hook that makes `lm_eval --model steered_hf` work. See docs/lm-eval.md."""

import shutil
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


OTHER_FOLDERS = ("harness_plugins", "leaderboard", "tasks")  # installed inside `skillbench`
packages = {
    name if name.startswith("skillbench") else f"skillbench.{name}"
    for name in find_packages(include=[f"{top}*" for top in ("skillbench", *OTHER_FOLDERS)])
}
setup(packages=sorted(packages), cmdclass={"build_py": BuildWithHook})
