"""Installed as the top-level `_skillbench_startup`, which `skillbench.pth` imports at start-up.

lm-eval 0.4.13 reads no entry points, so this waits for the modules below to be imported and then
has `skillbench.harness_plugins.registration` extend them. Every Python process in the environment
runs this file: it imports nothing but `sys`, and nothing that goes wrong in it may escape.

PYTEST_DONT_REWRITE: it is imported before pytest starts, which would warn of that.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

WATCHED = {
    "lm_eval.models": "register_model",
    "lm_eval.tasks": "register_tasks",
    "lm_eval._cli.harness": "report_errors_in_one_line",
    "lm_eval.config.evaluate_config": "prepare_runs",
}


class Finder:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name not in WATCHED:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        for finder in later:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                spec.loader = spec.loader and Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


class Loader:
    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self._loader.exec_module(module)
        try:
            import os

            if not os.environ.get("SKILLBENCH_NO_HOOK"):
                from skillbench.harness_plugins import registration

                getattr(registration, WATCHED[module.__name__])(module)
        except Exception as error:
            print(f"skillbench: could not extend {module.__name__}: {error!r}", file=sys.stderr)


if __name__ == "_skillbench_startup":
    sys.meta_path.insert(0, Finder())
