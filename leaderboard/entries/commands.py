"""The command that makes an entry's run again, built from what the run says of itself."""

import shlex
from pathlib import Path

from skillbench.leaderboard.entries.card import Card
from skillbench.leaderboard.entries.entry import SUBMISSIONS
from skillbench.leaderboard.entries.rules import RANKED, judged_by_llm
from skillbench.leaderboard.runs.folder import DIRECTIONS
from skillbench.leaderboard.runs.records import RunInfo
from skillbench.tasks.protocols import PROTOCOLS
from skillbench.tasks.suites import SUITES, Suite

_SETTINGS = ("alpha", "scale", "layers", "positions", "operation")
_ALL_ITEMS = 10**6
"""A limit that stands for none, where the protocol would set one."""


def reproducing_command(
    name: str, card: Card, info: RunInfo, submissions: Path = SUBMISSIONS
) -> str | None:
    """A line for a shell in the root of a clone, or `None` for a run that is on no board.

    The command that a run stores will not do, since it names files on its author's machine.
    Controls of version 1 are made again as version 2, and the author's own prompts are left out.
    """
    if info.study not in RANKED:
        return None
    rules, setup, items = RANKED[info.study], info.setup, info.items
    ranked, suite = info.arms[rules.arm], SUITES[items.suite]
    options = {
        "suite": items.suite if items.suite != rules.suite else None,
        "model": setup.model,
        "revision": setup.revision,
        "dtype": setup.dtype,
        "protocol": setup.protocol,
        "directions": card.directions.hub or (submissions / name / DIRECTIONS).as_posix(),
        "skills": None
        if items.skills == rules.study.skills(suite)
        else _skills(items.skills, suite),
        "limit": items.limit or (suite.limit(PROTOCOLS[setup.protocol]) and _ALL_ITEMS),
        "arms": ",".join(name for name, arm in info.arms.items() if not arm.user_prompt),
        "select": ranked.select if ranked.select != rules.select else None,
        **{setting: ranked.settings.get(setting) for setting in _SETTINGS},
    }
    if judged_by_llm(info):
        options |= {"judge": "llm", "judge-model": str(setup.judge).removeprefix("llm:")}
    words = ["skillbench", "run", info.study]
    for option, value in options.items():
        words += [] if value is None else [f"--{option}", str(value)]
    words += ["--execute"] if info.notes.get("executed") else []
    return shlex.join([*words, "-o", f"runs/{name}/{info.study}-{info.items_sha256[:8]}"])


def _skills(skills: tuple[str, ...], suite: Suite) -> str:
    groups = (name for name, members in suite.groups.items() if tuple(members) == skills)
    return next(groups, ",".join(skills))
