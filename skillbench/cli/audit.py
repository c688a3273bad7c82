"""`skillbench audit`."""

import sys
from math import inf
from typing import Annotated

from typer import Option

from skillbench.cli import options
from skillbench.cli.studies import Shared
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import write_whole


def audit(
    shared: Shared,
    max_drift: Annotated[
        float | None, Option(help="Give drift a verdict: yes if below this many nats a token.")
    ] = None,
    drift: options.Drift = True,
) -> None:
    """Does this steering help? Seven questions, answered on one screen.

    It runs the controls, the best prompt, reworded and harder items, and side effects. OUTPUT gets
    audit.md, audit.json, audit.png and a run folder for each study, which `submit` accepts.
    --arms adds arms to the run on the test items.
    """
    from skillbench.leaderboard.reports import audit as questions
    from skillbench.studies import png, write_report
    from skillbench.studies.audit import plans
    from skillbench.studies.runner import Experiment

    if max_drift is not None and not (drift and 0 <= max_drift < inf):
        raise InputError("--max-drift is a finite number from 0 up, and needs drift measured")
    first, *rest = plans(shared.choices(), drift=drift)
    first = first.narrowed([*first.arms, *options.split(shared.arms or "")])
    experiments = list(map(Experiment, [first, *rest]))
    cache, folder, runs = shared.open_cache(), shared.output, []
    if drift:  # a back end that cannot measure it says so now, and not after the other runs
        list(cache.backend.stream_divergences([]))
    for experiment in experiments:
        runs.append(shared.carry_out(experiment, cache, folder / experiment.plan.study))
        write_report(runs[-1], folder / experiment.plan.study)
    answers = questions.audit(runs[0], runs[1:], max_drift=max_drift)
    write_whole(folder / "audit.md", answers.render("markdown").encode())
    write_whole(folder / "audit.json", answers.render("json").encode())
    write_whole(folder / "audit.png", png(answers.plot(), dpi=200))
    print(answers.render(shared.report_format), end="")
    print(f"Wrote the audit, its plot and its runs to {folder}", file=sys.stderr)
