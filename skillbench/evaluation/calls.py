"""`skillbench.evaluate` and `skillbench.extract`, which take a model by name or already loaded."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from skillbench import extraction
from skillbench.engine import Backend
from skillbench.evaluation import plans
from skillbench.evaluation.host import Model, hosted, name_or_module
from skillbench.evaluation.methods import Method
from skillbench.evaluation.result import Evaluation
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.settings import Positions, Scale, Settings
from skillbench.leaderboard.runs.companions import SIDE_EFFECTS
from skillbench.models.blocks import Layers
from skillbench.studies.plan import Plan, RunPart
from skillbench.studies.runner import Experiment
from skillbench.tasks.inputs.columns import Columns
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import response_cache
from skillbench.tasks.inputs.tables import Data
from skillbench.tasks.suite import Suite


def evaluate(
    model: Model,
    directions: Method,
    *,
    skills: plans.Names | None = None,
    arms: plans.Names | None = None,
    data: "Data | None" = None,
    columns: Columns = None,
    suite: str | Suite | None = None,
    split: str = "test",
    limit: int | None = None,
    prompts: Mapping[str, str] | None = None,
    select: str = "own",
    alpha: float | None = None,
    scale: Scale | None = None,
    layers: Layers | None = None,
    positions: Positions | None = None,
    operation: str | None = None,
    quick: bool = False,
    drift: bool = False,
    protocol: str = "lite",
    max_new_tokens: int | None = None,
    tokenizer: Any = None,
    revision: str = "main",
    dtype: str = "auto",
    device: str = "auto",
    cache: bool = True,
) -> Evaluation:
    """Does this steering help? Run it beside `base` and the other `arms`, on the same items.

    `model` is a name or a folder, which is loaded once for repeated calls; a loaded model with its
    `tokenizer`; or an `Engine`. `directions` is a set, a path, one direction or tensor, a context
    manager, a function from the model to one, or a mapping from skills to any one of those kinds.

    The items are those of `skills`, in a built-in suite, in `suite` or in the rows of `data`.
    `limit` counts them for each skill. `prompts` adds an arm for each of the user's own prompts.
    `quick` measures the right answers' log-likelihood, and generates nothing. `drift` also
    measures what the steering does to everyday prompts.
    """
    tested = plans.tested_plan(
        directions,
        name_or_module(model),
        revision,
        suite=plans.chosen_suite(data, columns, suite),
        skills=skills,
        prompts=prompts,
        select=select,
        settings=Settings.parse(
            alpha=alpha, scale=scale, layers=layers, positions=positions, operation=operation
        ),
        quick=quick,
        protocol=protocol,
        max_new_tokens=max_new_tokens,
        split=split,
        limit=limit,
    )
    plan = plans.with_arms(tested, arms)
    if drift:
        plan = replace(plan, steps=[partial(_with_part, plans.side_effects_plan(tested, limit))])
    experiment = Experiment(plan)
    with hosted(model, tokenizer, revision, dtype, device) as host:
        return Evaluation(host.run(experiment, response_cache() if cache else None), plan)


def _with_part(everyday: Plan, plan: Plan, run_part: RunPart) -> Plan:
    run_part(SIDE_EFFECTS, everyday)
    return plan


def extract(
    engine: Model | Backend,
    method: str | None = None,
    *,
    skills: Iterable[str] | None = None,
    data: "Data | None" = None,
    columns: Columns = None,
    limit: int | None = None,
    labelled: bool = False,
    seed: int = 0,
    recommended: Settings | None = None,
    add_to: DirectionSet | None = None,
    revision: str = "main",
    cache: Path | None = None,
    command: str | None = None,
    tokenizer: Any = None,
    dtype: str = "auto",
    device: str = "auto",
) -> DirectionSet:
    """A direction for each skill of `data`, or for each math skill, from the training split.

    `engine` is a back end, or any model that `evaluate` takes. A name is loaded once for both.
    `skillbench.extraction.extract` describes the data and the methods.
    """
    on = partial(
        extraction.extract,
        method=method,
        skills=[skills] if isinstance(skills, str) else skills,
        data=data,
        columns=columns,
        limit=limit,
        labelled=labelled,
        seed=seed,
        recommended=recommended,
        add_to=add_to,
        revision=revision,
        cache=cache,
        command=command,
    )
    if not isinstance(engine, Backend):
        with hosted(engine, tokenizer, revision, dtype, device) as host:
            return on(host.engine)
    if tokenizer is not None or (dtype, device) != ("auto", "auto"):
        raise InputError("an engine has its own tokenizer, dtype and device; leave them out")
    return on(engine)
