"""What release 0140502 offers to programs. `interface.json` describes it, and only ever grows."""

import inspect
import json
import pkgutil
from importlib.metadata import entry_points
from pathlib import Path

import pytest
import typer

from skillbench.cli import app

RELEASED = json.loads(Path(__file__).with_name("interface.json").read_text(encoding="utf-8"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def parameters(function):
    """Each as its name, its kind and its default. Only a plain default is spelt out."""

    def default(value):
        if value is inspect.Parameter.empty:
            return "required"
        return repr(value) if isinstance(value, str | int | float | None) else "optional"

    listed = inspect.signature(function).parameters.values()
    return [f"{each.name} {each.kind.name} {default(each.default)}" for each in listed]


def resolve(name):
    """A field without a default is no attribute of its class, so it resolves to its annotation."""
    try:
        return pkgutil.resolve_name(name)
    except AttributeError:
        owner, _, field = name.rpartition(".")
        classes = pkgutil.resolve_name(owner).__mro__
        return {k: v for each in classes for k, v in inspect.get_annotations(each).items()}[field]


def options(command):
    return {
        name: "required" if parameter.required else str(parameter.default)
        for parameter in command.params
        for name in (*parameter.opts, *parameter.secondary_opts)
    }


def find_command(name):
    command = typer.main.get_command(app)
    for word in name.split():
        command = command.commands[word]
    return command


def lm_eval_tasks():
    """Each task's metrics and version, and each group's members."""
    from lm_eval.tasks import TaskManager
    from lm_eval.tasks._yaml_loader import load_yaml

    from skillbench.harness_plugins.registration import TASK_FOLDER

    index = TaskManager(include_path=TASK_FOLDER, include_defaults=False).task_index
    configs = {name: load_yaml(index[name].yaml_path, resolve_func=False) for name in index}
    return {
        name: " ".join(
            [
                f"version={config['metadata']['version']}",
                *(config["task"] if "group" in config else []),
                *(m["metric"] for m in config.get("metric_list", [])),
                *(m["metric"] for m in config.get("aggregate_metric_list", [])),
            ]
        )
        for name, config in configs.items()
    }


@pytest.mark.parametrize("module", RELEASED["names"])
def test_every_name_is_imported_and_called_as_before(module):
    for name, released in RELEASED["names"][module].items():
        value = resolve(f"{module}:{name}")
        if released is None:
            continue
        then, now = ([each.split(" ", 2) for each in p] for p in (released, parameters(value)))
        by_place = [[p[0] for p in each if p[1] in POSITIONAL] for each in (then, now)]
        assert by_place[1][: len(by_place[0])] == by_place[0], name
        defaults = {parameter: default for parameter, _, default in now}
        for parameter, _, default in then:
            kept = defaults.pop(parameter)
            assert default in ("required", kept), f"{name}({parameter})"
        added = [p for p in now if p[0] in defaults and not p[1].startswith("VAR_")]
        assert all(default != "required" for *_, default in added), name


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_every_command_takes_its_options_with_their_defaults(command):
    now = options(find_command(command))
    for option, default in RELEASED["commands"][command].items():
        kept = now.pop(option)
        assert default in ("required", kept), option
    assert "required" not in now.values()


def test_every_task_keeps_its_version_members_and_metrics():
    now = lm_eval_tasks()
    for task, released in RELEASED["tasks"].items():
        assert set(released.split()) <= set(now[task].split()), task
    groups = [task for task, released in RELEASED["tasks"].items() if "skillset_" in released]
    assert all(now[g].count("skillset_") == RELEASED["tasks"][g].count("skillset_") for g in groups)


def test_pytest_keeps_its_options_and_fixtures(request):
    for option in RELEASED["pytest options"]:
        assert option in request.config._parser.optparser._option_string_actions
    assert callable(request.getfixturevalue("skillbench").evaluate)
    assert callable(request.getfixturevalue("skillbench_session").items)


def test_the_entry_points_still_load():
    assert callable(entry_points(group="lm_eval.models")["steered_hf"].load())
    assert entry_points(group="console_scripts")["skillbench"].load().__name__ == "main"
