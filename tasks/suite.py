"""What a suite declares: its items, how they are put to a model, and how a response is scored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NotRequired, TypedDict

from typing_extensions import TypeVar

from skillbench.tasks.protocols import Protocol

Chat = str | Sequence[Mapping[str, str]]
"""A user's message, or a whole conversation as `role` and `content`."""
Scores = dict[str, float]
"""By metric, from 0 to 1. A value in between is partial credit."""
Result = dict[str, Any]
"""A record's `scores`, and what was `extracted` from the response."""


class Doc(TypedDict):
    """An item as plain data, as lm-eval has it. A suite's own kind of doc may add fields."""

    id: str
    skill: str
    split: str
    fact: str
    """Items of a skill that share it are one cluster in every interval."""
    question: str
    answer: NotRequired[str]
    direction: NotRequired[str]
    """The direction that steers it, if not its skill's. `composed` is the mix of its `parts`."""
    parts: NotRequired[Sequence[str]]
    sign: NotRequired[int]
    """−1 if the opposite of the direction should help."""


D = TypeVar("D", bound=Doc, default=Any)


@dataclass(frozen=True, kw_only=True)
class Suite(Generic[D]):
    name: str
    version: int
    """Rises with any change to the items, the prompts or the scoring."""
    skills: Sequence[str]
    docs: Callable[[str, str, int | None, int], Sequence[D]]
    """The items of a skill and a split, up to a limit, for a seed."""
    prompt: Callable[[D, str], Chat]
    """An item in a style: `base`, one of `text_prompts`, or `N_shot` if it `takes_shots`."""
    score: Callable[[D, str], Result]
    metric: str
    """The headline among its scores."""
    splits: Sequence[str] = ("train", "validation", "test")
    """A suite may add `reworded`, `harder` and `fresh`, which audits and reruns then use."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Names that stand for several skills. The best prompt is chosen for each group."""
    text_prompts: Callable[[str], Sequence[str]] = lambda skill: ()
    """The styles that spell a skill out in words."""
    takes_shots: bool = False
    best_prompt: str | None = None
    """The style that the arm `prompt` takes, where it is not chosen on validation."""
    seeded: bool = False
    """Whether another seed gives other items."""
    reply: Callable[[D], tuple[str, str]] | None = None
    """A right response in two parts: what leads up to the answer, and the rest."""
    judge: str | None = None
    """The name of the judge that `score` uses, if another can take its place."""
    execute: Callable[[Sequence[D], Sequence[str]], Sequence[Scores]] | None = None
    """The further scores of responses that only running them in the sandbox gives."""
    executed_metrics: Sequence[str] = ()
    """The names of those scores."""
    limits: Mapping[str, int | None] = field(default_factory=dict)
    """The number of items for each skill, for the protocols where it differs from the default."""
    budgets: Mapping[str, int] = field(default_factory=dict)
    """The token budget, for the protocols where it differs from the default."""
    source: str | None = None
    """The package or the file that it came from, unless it is built in."""

    def limit(self, protocol: Protocol) -> int | None:
        return self.limits.get(protocol.name, protocol.items_per_skill)

    def budget(self, protocol: Protocol) -> int:
        return self.budgets.get(protocol.name, protocol.max_new_tokens)
