"""What is added to each of lm-eval's modules, right after it is imported. See `startup.py`."""

import inspect
import logging
import sys
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any

from skillbench import tasks
from skillbench.defaults import DEFAULT_MODEL, PER_ITEM
from skillbench.tasks.inputs.errors import InputError, unknown

MODEL = "steered_hf"
PREFIX = "skillset_"
TASK_FOLDER = Path(tasks.__file__).parent / "lm_eval_tasks"

_only_skillset: ContextVar[list[str] | None] = ContextVar("only_skillset", default=None)


def register_model(_module: Any) -> None:
    """Only after `lm_eval.models`: lm-eval loads its own models only into an empty registry."""
    from lm_eval.api.registry import model_registry

    if MODEL not in model_registry:
        model_registry.register(MODEL, target="skillbench.harness_plugins.steered_hf:SteeredHF")


def register_tasks(module: Any) -> None:
    """Count the SkillSet tasks among every `TaskManager`'s defaults."""
    initialize = module.TaskManager.__init__

    @wraps(initialize)
    def with_skillset(*args: Any, **kwargs: Any) -> None:
        call = inspect.signature(initialize).bind(*args, **kwargs)
        call.apply_defaults()
        given = call.arguments["include_path"] or []
        paths = list(given) if isinstance(given, list | tuple) else [given]
        if call.arguments["include_defaults"] and TASK_FOLDER not in map(Path, paths):
            call.arguments["include_path"] = [TASK_FOLDER, *paths]
        if names := _only_skillset.get():  # indexing lm-eval's own tasks takes most of its start-up
            call.arguments["include_defaults"] = False
        initialize(*call.args, **call.kwargs)
        for name in names or []:
            if not args[0].match_tasks([name]):
                raise unknown("task", name, args[0].all_tasks)

    module.TaskManager.__init__ = with_skillset
    logging.getLogger("lm_eval.api.task").addFilter(_is_not_advice_on_custom_datasets)


def _is_not_advice_on_custom_datasets(record: logging.LogRecord) -> bool:
    message = str(record.msg)
    return not (message.startswith(PREFIX) and "Custom kwargs" in message)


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
        if ours and config.model == MODEL:
            logging.getLogger("lm_eval.evaluator").addFilter(_is_not_advice_on_chat_templates)
        token = _only_skillset.set(names if ours and not config.include_path else None)
        try:
            return process_tasks(config, *args, **kwargs)
        finally:
            _only_skillset.reset(token)

    module.EvaluatorConfig.process_tasks = prepared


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
    execute = module.HarnessCLI.execute

    @wraps(execute)
    def reporting(*args: Any, **kwargs: Any) -> Any:
        try:
            return execute(*args, **kwargs)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)

    module.HarnessCLI.execute = reporting
