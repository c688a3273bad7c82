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


def floors() -> dict[str, str]:
    """Such as `5.16.*` for `>=5.16`, since a series' first release may have been withdrawn."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return {
        requirement.name: bound.version + (".*" if "." in bound.version else ".0.*")
        for requirement in map(Requirement, project["dependencies"])
        for bound in requirement.specifier
        if bound.operator == ">="
    }


def overlay(folder: Path, lowered: list[str]) -> list[str]:
    """Make an environment that falls back on this one's packages, and return its `python -m`.

    The metadata of the `lowered` ones is left out: it may announce plugins that older ones lack.
    """
    builder = venv.EnvBuilder(symlinks=True)
    builder.create(folder)
    (borrowed := folder / "borrowed").mkdir(exist_ok=True)
    hidden = tuple(f"{name.replace('-', '_')}-" for name in lowered)
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not (entry.name.lower().startswith(hidden) or (borrowed / entry.name).is_symlink()):
            (borrowed / entry.name).symlink_to(entry)
    hook = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}), "borrowed.pth")
    hook.write_text(f"import site; site.addsitedir({str(borrowed)!r})\n", encoding="utf-8")
    return [builder.ensure_directories(folder).env_exe, "-m"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--also", action="append", choices=floors(), default=[], help="lower it too"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the environment here")
    options, tests = parser.parse_known_args()
    lowered = ["transformers", "huggingface-hub", *options.also]
    pins = [f"{name}=={floors()[name]}" for name in lowered]
    print(*pins, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        python = overlay((options.keep or Path(scratch)).resolve(), lowered)
        installed = subprocess.call([*python, "pip", "install", "--quiet", "--no-compile", *pins])
        return installed or subprocess.call([*python, "pytest", "-q", *(tests or CORE)], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
