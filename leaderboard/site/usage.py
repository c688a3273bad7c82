"""How a visitor steers a model with an entry's directions."""

from pprint import pformat

from skillbench.leaderboard.entries import RANKED, SUBMISSIONS, Card
from skillbench.leaderboard.runs.folder import DIRECTIONS
from skillbench.leaderboard.runs.records import RunInfo
from skillbench.leaderboard.site.items import prompt_text
from skillbench.tasks.suite import Doc
from skillbench.tasks.suites import SUITES

_SETTINGS = ("alpha", "scale", "layers", "positions", "operation")
_PROGRAM = """\
from skillbench import steer
from skillbench.exchange import open_directions
from transformers import pipeline

model = {model!r}
generate = pipeline({loading})
directions = open_directions({source!r})
question = {question}
with steer(generate.model, {steering}):
    print(generate({prompt}, do_sample=False))"""


def directions_address(name: str, card: Card) -> str:
    """On the Hub, or else from the root of a clone."""
    return card.directions.hub or (SUBMISSIONS / name / DIRECTIONS).as_posix()


def steering_program(name: str, card: Card, info: RunInfo) -> str:
    """Python that steers as a ranked run did on its first item.

    Whatever an author wrote goes in through `repr`, so none of it can become code.
    """
    setup, arm = info.setup, info.arms[RANKED[info.study].arm]
    suite = SUITES[info.items.suite]
    doc = suite.docs(info.items.skills[0], "test", 1, 0)[0]
    settings = {setting: arm.settings.get(setting) for setting in _SETTINGS}
    chat = "[{'role': 'user', 'content': question}]"
    return _PROGRAM.format(
        model=setup.model,
        loading=_arguments("'text-generation', model", revision=setup.revision, dtype=setup.dtype),
        source=directions_address(name, card),
        question=pformat(prompt_text(suite, doc), width=90).replace("\n", "\n" + " " * 11),
        steering=_arguments(_direction(str(arm.select), doc, settings["scale"]), **settings),
        prompt="question" if setup.prompt_format == "plain" else chat,
    )


def _direction(select: str, doc: Doc, scale: object) -> str:
    if select not in ("own", "composed"):
        return f"directions.combine({_arguments(repr(select), scale=scale)})"
    name = doc.get("direction", doc["skill"])
    if "composed" in (select, name):
        return f"directions.compose({list(doc['parts'])!r})"
    return f"directions[{name!r}]"


def _arguments(first: str, **named: object) -> str:
    given = (f"{name}={value!r}" for name, value in named.items() if value is not None)
    return ", ".join([first, *given])
