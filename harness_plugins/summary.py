"""The last lines of an `lm_eval` command: what was run, the score, and what to try next."""

import shlex
from collections.abc import Mapping
from typing import Any

from skillbench.defaults import DEFAULT_MODEL
from skillbench.leaderboard.runs.controls import CONTROLS
from skillbench.tasks.harness import PREFIX
from skillbench.tasks.inputs.nouns import counted
from skillbench.tasks.suites import SUITES

Json = Mapping[str, Any]

_SCORES_SHOWN = 4
_HEADLINES = [suite.metric for suite in SUITES.values() if suite.metric in suite.executed_metrics]
_HEADLINES += [suite.metric for suite in SUITES.values()]
"""One that needs the code to be run comes first, since only some tasks have it."""


def summary(results: Json, output_path: str | None) -> list[str]:
    """Of a run of `steered_hf`, with the path of its samples if they were saved."""
    config = results["config"]
    tasks = [task for task in results["configs"] if task.startswith(PREFIX)]
    if not tasks:
        return []
    size = counted(sum(results["n-samples"][task]["effective"] for task in tasks), "item")
    limited = f" (--limit {config['limit']:g})" if config["limit"] else ""
    lines = [f"Ran {config['model_name']} on {size}{limited}, {_steering(config)}."]
    lines += _scores(results)
    if output_path:
        lines.append(f"For intervals: {shlex.join(['skillbench', 'report', output_path])}")
    return [*lines, *_next_steps(config)]


def _steering(config: Json) -> str:
    if not (steering := config["steering"]):
        return "with no steering"
    mixes = {"own": "each item's own direction", "composed": "the mix of each item's parts"}
    what = mixes.get(steering["select"], steering["select"])
    if control := steering.get("control"):
        what = f"{CONTROLS[control].description} in place of {what}"
    if (share := config["residual_share"]) is None:
        return f"steered with {what}"
    return f"steered with {what} at {float(f'{100 * share:.2g}'):g}% of the residual norm"


def _scores(results: Json) -> list[str]:
    """The headline of each task or group that the command named."""
    members = {member for group in results["group_subtasks"].values() for member in group}
    named = [name for name in results["results"] if name.startswith(PREFIX) and name not in members]
    lines = []
    for name in named[:_SCORES_SHOWN]:
        scores = results["results"][name]
        # A group's scores come in no fixed order, and --predict_only leaves none.
        if metric := next((each for each in _HEADLINES if f"{each},none" in scores), None):
            lines.append(f"  {name}: {metric} {100 * scores[f'{metric},none']:.1f}%")
    if unshown := named[_SCORES_SHOWN:]:
        lines.append(f"  and {len(unshown)} more, in the table above")
    return lines


def _next_steps(config: Json) -> list[str]:
    model, steering, suite = config["model_name"], config["steering"], config["skillset_suites"][0]
    options = {"model": model} if model != DEFAULT_MODEL else {}
    given = config["model_args"]
    options |= {name: given[name] for name in ("revision", "dtype") if name in given}
    commands = []
    if steering:
        options |= {"directions": given.get("directions", "default")}
        options |= steering["given"]
    elif model != DEFAULT_MODEL:
        commands.append(_command("extract", options, "directions.safetensors"))
        options |= {"directions": "directions.safetensors"}
    commands.append(_command("audit", options | {"suite": suite}, "runs/audit"))
    return [
        "To see whether steering beats no steering, a random direction and a prompt:",
        *commands,
    ]


def _command(name: str, options: Json, output: str) -> str:
    given = [f"--{option}={value}" for option, value in options.items() if value != "default"]
    return "  " + shlex.join(["skillbench", name, *given, "-o", output])
