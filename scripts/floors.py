"""Runs the core tests with the oldest transformers and huggingface-hub that pyproject.toml allows.

Run it with the development environment's Python. The old versions go into a second environment,
which borrows everything else from the first. Other arguments go to pytest, in place of the core
tests.
"""

import argparse
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import venv
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
_CORE_NAMES = """
    architectures attention cache drift engine exchange extraction replay sampling steering
    studies training
"""
CORE = [f"tests/skillbench/test_{name}.py" for name in _CORE_NAMES.split()]
CORE += ["tests/harness_plugins/test_steered_hf.py", "tests/released"]
# The newer versions are still on the path, and may announce plugins that the older ones lack.
PYTEST = ["-q", "--disable-plugin-autoload", "-p", "xdist", "-p", "skillbench.testing.plugin"]


def floors() -> dict[str, str]:
    """Such as `5.16.*` for `>=5.16`, since a series' first release may have been withdrawn."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return {
        requirement.name: bound.version + (".*" if "." in bound.version else ".0.*")
        for requirement in map(Requirement, project["dependencies"])
        for bound in requirement.specifier
        if bound.operator == ">="
    }


def overlay(folder: Path) -> list[str]:
    """Make an environment that falls back on this one's packages, and return its `python -m`."""
    builder = venv.EnvBuilder(symlinks=sys.platform != "win32")
    builder.create(folder)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
    borrowed = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
    Path(packages, "development.pth").write_text(borrowed, encoding="utf-8")
    return [builder.ensure_directories(folder).env_exe, "-m"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--also", action="append", choices=floors(), default=[], help="lower it too"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the environment here")
    options, tests = parser.parse_known_args()
    pins = [
        f"{name}=={floors()[name]}" for name in ("transformers", "huggingface-hub", *options.also)
    ]
    print(*pins, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        python = overlay((options.keep or Path(scratch)).resolve())
        installed = subprocess.call([*python, "pip", "install", "--quiet", "--no-compile", *pins])
        return installed or subprocess.call(
            [*python, "pytest", *PYTEST, *(tests or CORE)], cwd=ROOT
        )


if __name__ == "__main__":
    sys.exit(main())
