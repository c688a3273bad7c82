"""What is added to each of lm-eval's modules, right after it is imported. See `startup.py`."""

import inspect
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any

from skillbench.defaults import DEFAULT_MODEL, PER_ITEM
from skillbench.tasks.harness import PREFIX
from skillbench.tasks.inputs.errors import InputError, unknown

logger = logging.getLogger(f"lm_eval.{__name__}")  # under lm-eval's handlers and level

MODEL = "steered_hf"
TASK_FOLDER: Path
"""For `--include_path`. Its files are brought up to date when it is first asked for."""

_only_skillset: ContextVar[list[str] | None] = ContextVar("only_skillset", default=None)


def __getattr__(name: str) -> Path:
    if name != "TASK_FOLDER":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _task_folder()


def _task_folder() -> Path:
    from skillbench.tasks.lm_eval_yaml import write_tasks  # imports the suites

    return write_tasks()


def register_model(_module: Any) -> None:
    """Only after `lm_eval.models`: lm-eval loads its own models only into an empty registry."""
    from lm_eval.api.registry import model_registry

    if MODEL not in model_registry:
        model_registry.register(MODEL, target="skillbench.harness_plugins.steered_hf:SteeredHF")


def register_tasks(module: Any) -> None:
    """Count the SkillSet tasks among every `TaskManager`'s defaults."""
    initialize, folder = module.TaskManager.__init__, _task_folder()

    @wraps(initialize)
    def with_skillset(*args: Any, **kwargs: Any) -> None:
        call = inspect.signature(initialize).bind(*args, **kwargs)
        call.apply_defaults()
        given = call.arguments["include_path"] or []
        paths = list(given) if isinstance(given, list | tuple) else [given]
        if call.arguments["include_defaults"] and folder not in map(Path, paths):
            call.arguments["include_path"] = [folder, *paths]
        if names := _only_skillset.get():  # indexing lm-eval's own tasks takes most of its start-up
            call.arguments["include_defaults"] = False
        initialize(*call.args, **call.kwargs)
        for name in names or []:
            if not args[0].match_tasks([name]):
                raise unknown("task", name, args[0].all_tasks)

    module.TaskManager.__init__ = with_skillset


def _is_not_advice_on_chat_templates(record: logging.LogRecord) -> bool:
    """It would be wrong: `steered_hf` applies the template to SkillSet tasks by itself."""
    return "chat template is not applied" not in " ".join(str(record.msg).split())


def prepare_runs(module: Any) -> None:
    """On the command line, name the default model, and index no more tasks than are needed."""
    process_tasks = module.EvaluatorConfig.process_tasks

    @wraps(process_tasks)
    def prepared(config: Any, *args: Any, **kwargs: Any) -> Any:
        given = [config.tasks] if isinstance(config.tasks, str) else config.tasks
        names = [name for task in given for name in str(task).split(",")]
        if config.model == MODEL:
            config.model_args.setdefault("pretrained", DEFAULT_MODEL)  # it names the output folder
            _check_selection(config, names)
        ours = all(name.startswith(PREFIX) and not Path(name).exists() for name in names)
        if ours:
            _warn_of_idle_options(config, names, module.DEFAULT_SEED)
        if ours and config.model == MODEL:
            logging.getLogger("lm_eval.evaluator").addFilter(_is_not_advice_on_chat_templates)
        token = _only_skillset.set(names if ours and not config.include_path else None)
        try:
            return process_tasks(config, *args, **kwargs)
        finally:
            _only_skillset.reset(token)

    module.EvaluatorConfig.process_tasks = prepared


def _warn_of_idle_options(config: Any, names: list[str], default_seed: list[int]) -> None:
    judged = any(name.startswith(f"{PREFIX}code") or "*" in name for name in names)
    read = {*config.model_args, *(("judge", "judge_model") if judged else ())}
    if idle := sorted(config.metadata.keys() - read):
        logger.warning("These tasks do not read %s from --metadata.", ", ".join(idle))
    if config.seed and config.seed != default_seed:
        logger.warning("--seed changes only sampling: not the items, examples or controls.")


def _check_selection(config: Any, names: list[str]) -> None:
    """The model sees one type of request at a time, so it would notice only after generating."""
    select = config.model_args.get("select", "own")
    steered = str(config.model_args.get("directions", "default")).lower() != "none"
    others = [name for name in names if name.isidentifier() and not name.startswith(PREFIX)]
    built_in = [] if config.include_path else [name for name in others if not Path(name).exists()]
    if steered and select in PER_ITEM and built_in:
        raise InputError(
            f"select={select} needs items that name a skill, and those of {built_in[0]} do not; "
            "select a direction or an expression"
        )


def report_errors_in_one_line(module: Any) -> None:
    """End a command with one line if its input is bad, or else with a summary of its run."""
    execute = module.HarnessCLI.execute

    @wraps(execute)
    def reporting(cli: Any, args: Any) -> Any:
        try:
            with _summary_at_the_end() if args.command == "run" else nullcontext():
                return execute(cli, args)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)

    module.HarnessCLI.execute = reporting


@contextmanager
def _summary_at_the_end() -> Iterator[None]:
    """The command returns no results, but hands them to its tracker before it prints its table."""
    from lm_eval.loggers import EvaluationTracker

    save = EvaluationTracker.save_results_aggregated
    runs: list[tuple[Any, str | None]] = []

    def keep(tracker: Any, results: Any, samples: Any = None) -> None:
        if results["config"]["model"] == MODEL:
            runs.append((results, tracker.output_path if samples else None))
        save(tracker, results, samples)

    EvaluationTracker.save_results_aggregated = keep
    try:
        yield
    finally:
        EvaluationTracker.save_results_aggregated = save
    for results, output_path in runs:
        from skillbench.harness_plugins.summary import summary

        sys.stdout.flush()  # the table comes first, also where both streams go to one file
        if lines := summary(results, output_path):
            print(*lines, sep="\n", file=sys.stderr)
