"""A skill's test items, as its page shows them beside the responses."""

from skillbench.leaderboard.site.pieces import Json, piece_name
from skillbench.tasks.code.pairs import PAIRS
from skillbench.tasks.suite import Doc, Suite
from skillbench.tasks.suites import SUITES


def items_id(suite: str, skill: str, count: int) -> str:
    return piece_name("items", [suite, skill, count])


def items_piece(suite: str, skill: str, count: int) -> list[Json]:
    """An entry runs the first test items of seed 0, so their number says which they are."""
    return [
        {
            "question": doc["question"],
            "prompt": prompt_text(SUITES[suite], doc),
            "answer": doc.get("answer"),
            "approaches": _approaches(doc),
        }
        for doc in SUITES[suite].docs(skill, "test", count, 0)
    ]


def prompt_text(suite: Suite, doc: Doc) -> str:
    """What the model is given, both with and without steering."""
    chat = suite.prompt(doc, "base")
    return chat if isinstance(chat, str) else "\n\n".join(turn["content"] for turn in chat)


def _approaches(doc: Doc) -> list[str] | None:
    """Of a code item: the approach that is wanted, then the other one."""
    if not (pair := PAIRS.get(str(doc.get("pair")))):
        return None
    return [pair.a, pair.b] if doc.get("target") == "a" else [pair.b, pair.a]
