"""`skillbench synthesize`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from skillbench.cli import options
from skillbench.cli.judge import BaseUrl, Workers
from skillbench.tasks.code.synthesis.plan import Plan, estimate, read_prices
from skillbench.tasks.inputs.errors import InputError

if TYPE_CHECKING:
    from skillbench.tasks.code.synthesis.pipeline import Result

_SHORT = {
    "cap": "The cost cap ended the run. Run again with a higher --max-cost to go on.",
    "rounds": "Five rounds did not reach the target. A higher --target proposes more problems.",
}


def synthesize(
    pair: Annotated[str, Argument(help="An approach pair, such as dfs_vs_bfs.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The folder to write, or to resume.")
    ] = None,
    target: Annotated[
        int, Option(min=1, max=2000, help="The number of solution pairs.")
    ] = Plan.target,
    model: Annotated[str, Option(help="Proposes and solves the problems.")] = Plan.writer,
    check_model: Annotated[str, Option(help="Confirms each approach.")] = Plan.checker,
    embedding_model: Annotated[str, Option(help="Finds duplicates.")] = Plan.embedder,
    base_url: BaseUrl = None,
    embedding_base_url: Annotated[
        str | None, Option(metavar="URL", help="Another server, for the embeddings alone.")
    ] = None,
    max_cost: Annotated[
        float, Option(help="The most dollars to spend, over all runs in the folder.")
    ] = Plan.max_cost,
    price: Annotated[
        list[str] | None,
        Option(
            metavar="MODEL=PROMPT,REPLY",
            help="Dollars for a million tokens; MODEL=0 if it is free. Repeat it for each model.",
        ),
    ] = None,
    max_tokens: Annotated[
        int, Option(min=1, help="The longest reply, with any reasoning.")
    ] = Plan.max_tokens,
    workers: Workers = Plan.workers,
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate the cost.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write new SkillSet-Code training data through a language model.

    This costs money, and runs the model's code in the sandbox. The key is OPENAI_API_KEY. The same
    command resumes a run. It exits with 1 if it ends short of the target.
    """
    plan = Plan(
        pair=pair,
        target=target,
        writer=model,
        checker=check_model,
        embedder=embedding_model,
        max_tokens=max_tokens,
        max_cost=max_cost,
        prices=read_prices(price or ()),
        base_url=base_url,
        embedding_base_url=embedding_base_url,
        workers=workers,
    )
    if dry_run:
        print(json.dumps([s._asdict() for s in estimate(plan)]) if as_json else _estimated(plan))
        return
    if output is None:
        raise InputError("there is no folder to write to; name one with -o")
    print(_estimated(plan), "The model's code will be run, in the sandbox.", file=sys.stderr)

    from skillbench.tasks.code.synthesis import pipeline

    result = pipeline.synthesize(plan, output)
    print(_summary(result, plan, as_json))
    if result.ending in _SHORT:
        print(_SHORT[result.ending], file=sys.stderr)
        raise Exit(1)


def _estimated(plan: Plan) -> str:
    from tabulate import tabulate

    stages = estimate(plan)
    total = sum(stage.dollars for stage in stages)
    warning = ", so it will probably end the run early" if total > plan.max_cost else ""
    return (
        f"{tabulate(stages, headers='keys', floatfmt='.2f')}\n"
        f"A whole run should cost about ${total:.2f}. The cap is ${plan.max_cost:.2f}{warning}."
    )


def _summary(result: "Result", plan: Plan, as_json: bool) -> str:
    from tabulate import tabulate

    accepted = len(result.examples)
    if as_json:
        counts = {"accepted": accepted, "target": plan.target, "rejected": result.rejected}
        return json.dumps(counts | {"dollars": result.spent, "ending": result.ending})
    table = tabulate([("accepted", accepted), *result.rejected.items()], ("outcome", "problems"))
    return f"{table}\n{accepted} of {plan.target} examples, for ${result.spent:.2f} in all."
