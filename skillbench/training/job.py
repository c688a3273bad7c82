"""What the trained methods share: a user's request, its examples as tokens, and a file's header."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

import torch
from jinja2 import TemplateError

from skillbench.engine import Continuation, Engine
from skillbench.interventions.direction_set import DirectionSet, Metadata
from skillbench.leaderboard.runs.records import first_difference
from skillbench.models.chat import Chat, chat_tokens
from skillbench.models.spec import ModelSpec, commit_of
from skillbench.tasks.inputs.errors import InputError, first_line

R = TypeVar("R")
Example = tuple[Chat, str]
"""A message or a chat, and a response to it."""

_TEXTS_FOR_NORMS = 16


@dataclass(frozen=True)
class Job:
    output: Path
    model: ModelSpec
    skills: Sequence[str] | None = None
    data: Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the method's recipe. `None` leaves one at its default."""
    command: str | None = None

    def recipe(self, kind: type[R]) -> R:
        given = {name: value for name, value in self.options.items() if value is not None}
        if foreign := given.keys() - {known.name for known in fields(kind)}:  # type: ignore[arg-type]
            raise InputError(f"this method has no --{min(foreign)}; leave it out")
        return kind(**given)


def check_positive(recipe: object, *values: float) -> None:
    if not all(0 < value < torch.inf for value in values):
        raise InputError(f"a value is out of range in {recipe}; each must be positive")


def tokenised(engine: Engine, examples: Iterable[Example]) -> list[Continuation]:
    """Without thinking, and with the token that ends the turn."""
    tokenizer = engine.tokenizer
    try:
        found = [
            Continuation(
                chat_tokens(tokenizer, chat, enable_thinking=False),
                (*tokenizer.encode(response, add_special_tokens=False), tokenizer.eos_token_id),
            )
            for chat, response in examples
        ]
    except TemplateError as error:
        raise InputError(
            f"the model's template refuses a chat ({first_line(error)}); change its roles"
        ) from None
    longest = max(len(each.prompt) + len(each.tokens) - 1 for each in found)
    if engine.context and longest > engine.context:
        raise InputError(
            f"an example has {longest:,} tokens, and the model takes {engine.context:,}; shorten it"
        )
    return found


def header(
    engine: Engine, examples: Sequence[Example], revision: str, **about_method: Any
) -> Metadata:
    """What a file says of the model. Its residual norms are those of the first few examples."""
    tokens = [(*c.prompt, *c.tokens[:-1]) for c in tokenised(engine, examples[:_TEXTS_FOR_NORMS])]
    norms = torch.stack([state.norm(dim=-1) for _, state in engine.stream_states(tokens)])
    about_method["method_settings"] |= {"dtype": str(engine.model.dtype).removeprefix("torch.")}
    return Metadata(
        model=engine.model.name_or_path,
        revision=commit_of(engine.model.name_or_path, revision),
        residual_norms=norms.median(dim=0).values.tolist(),
        **about_method,
    )


def earlier_work(path: Path, metadata: Metadata) -> DirectionSet | None:
    """What an earlier attempt at the same training left in this file."""
    if not path.exists():
        return None
    done, incidental = DirectionSet.load(path), {"command", "residual_norms"}
    ours, theirs = (each.model_dump(exclude=incidental) for each in (metadata, done.metadata))
    if found := first_difference(ours, theirs):
        raise InputError(f"{path} was trained differently ({found}); name another folder")
    return done
