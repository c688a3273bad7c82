"""`skillbench audit`."""

import sys
from math import inf

from skillbench.cli import options
from skillbench.cli.studies import Shared
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import write_whole


def audit(
    shared: Shared,
    max_drift: options.MaxDrift = None,
    drift: options.Drift = True,
) -> None:
    """Does this steering help? Seven questions, answered on one screen.

    It runs the controls, the best prompt, reworded and harder items, and side effects. OUTPUT gets
    audit.md, audit.json, audit.png and a run folder for each study, which `submit` accepts.
    --arms adds arms to the run on the test items.
    """
    from skillbench.leaderboard.reports import audit as questions
    from skillbench.leaderboard.runs.folder import INFO
    from skillbench.studies import png, write_report
    from skillbench.studies.audit import plans
    from skillbench.studies.runner import Experiment

    if max_drift is not None and not (drift and 0 <= max_drift < inf):
        raise InputError("--max-drift is a finite number from 0 up, and needs drift measured")
    if (shared.output / INFO).exists():
        raise InputError(f"{shared.output} holds a single run; name another folder for the audit")
    first, *rest = plans(shared.choices(), drift=drift)
    first = first.narrowed([*first.arms, *options.split(shared.arms or "")])
    experiments = list(map(Experiment, [first, *rest]))
    cache, folder, runs = shared.open_cache(), shared.output, []
    for experiment in experiments:
        experiment.check(cache)
    for experiment in experiments:
        runs.append(shared.carry_out(experiment, cache, folder / experiment.plan.study))
        write_report(runs[-1], folder / experiment.plan.study)
    answers = questions.audit(runs[0], runs[1:], max_drift=max_drift)
    write_whole(folder / "audit.md", answers.render("markdown").encode())
    write_whole(folder / "audit.json", answers.render("json").encode())
    write_whole(folder / "audit.png", png(answers.plot(), dpi=200))
    print(answers.render(shared.report_format), end="")
    print(f"Wrote the audit, its plot and its runs to {folder}", file=sys.stderr)
