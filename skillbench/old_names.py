"""Modules that have moved, which older programs still import by their old names."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "blocks": "models.blocks",
    "cache": "engine.cache",
    "direction": "interventions.direction",
    "directions": "interventions.direction_file interventions.direction_set",
    "exchange.exporting": "exchange.exports",
    "exchange.importing": "exchange.imports",
    "exchange.opening": "exchange.argument",
    "expressions": "interventions.expressions",
    "leaderboard.board.building": "leaderboard.board.leaderboard",
    "leaderboard.board.collecting": "leaderboard.board.collection",
    "leaderboard.board.grouping": "leaderboard.board.groups",
    "leaderboard.board.tabling": "leaderboard.board.tables",
    "leaderboard.comparing_runs": "leaderboard.reports.run_comparison",
    "leaderboard.comparison": "leaderboard.reports.arm_comparison",
    "leaderboard.concept_plots": "leaderboard.reports.concept_plots",
    "leaderboard.entries.loading": "leaderboard.entries.entry",
    "leaderboard.entries.packing": "leaderboard.entries.writer",
    "leaderboard.entries.rescoring": "leaderboard.entries.scores",
    "leaderboard.escaping": "leaderboard.reports.escapes",
    "leaderboard.findings": "leaderboard.reports.findings",
    "leaderboard.gate": "leaderboard.stats.gate",
    "leaderboard.inference": "leaderboard.stats.significance",
    "leaderboard.lm_eval_output": "leaderboard.runs.lm_eval_output",
    "leaderboard.plots": "leaderboard.reports.plots",
    "leaderboard.published": "leaderboard.reports.published",
    "leaderboard.records": "leaderboard.runs.records",
    "leaderboard.site.writing": "leaderboard.site.files",
    "leaderboard.statistics": "leaderboard.stats.estimates",
    "leaderboard.tables": "leaderboard.reports.tables",
    "leaderboard.variance": "leaderboard.stats.variance",
    "prompting": "models.chat engine.prompts",
    "review": "submission",
    "review.completing": "submission.completion",
    "review.drafts": "submission.missing_runs",
    "review.repeating": "submission.stored_runs",
    "review.rerun": "submission.rerun",
    "selection": "interventions.selection",
    "settings": "interventions.settings",
    "steering": "interventions.steering",
    "studies.judging": "studies.judges",
    "tasks.code.entries": "tasks.code.definitions",
    "tasks.code.judge.entry": "tasks.code.judge.solution",
    "tasks.code.judge.halving": "tasks.code.judge.halves",
    "tasks.code.scoring": "tasks.code.metrics",
    "tasks.code.synthesis.proposing": "tasks.code.synthesis.proposals",
    "tasks.code.synthesis.solving": "tasks.code.synthesis.solutions",
    "tasks.code.synthesis.verifying": "tasks.code.synthesis.checks",
    "tasks.errors": "tasks.inputs.errors",
    "tasks.files": "tasks.inputs.files",
    "tasks.jsonl": "tasks.inputs.jsonl",
    "tasks.labelled": "tasks.inputs.labelled",
    "testing.context_engine": "engine.context",
    "testing.methods": "evaluation.methods",
    "leaderboard.runs": "leaderboard.runs.folder",
    "models": "models.spec",
}
"""Each old module, and the modules that hold its names now. All are within `skillbench`."""


def forward(module: str) -> Callable[[str], object]:
    """The `__getattr__` of an old module, or of the package that has taken its name."""
    homes = MOVED[module.removeprefix("skillbench.")].split()

    def find(name: str) -> object:
        if name == "__all__" or not name.startswith("__"):
            names = {
                key: value
                for home in homes
                for key, value in vars(import_module(f"skillbench.{home}")).items()
            }
            names["__all__"] = [key for key in names if not key.startswith("_")]
            if name in names:
                return names[name]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


class _Finder:
    """Comes last on `sys.meta_path`, so it is asked only for modules that have no file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("skillbench.") or name.removeprefix("skillbench.") not in MOVED:
            return None
        is_package = any(f"skillbench.{old}".startswith(f"{name}.") for old in MOVED)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = forward(module.__name__)


def install() -> None:
    sys.meta_path.append(_Finder())
