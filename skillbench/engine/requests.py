"""What the engine is asked, and what it answers."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from skillbench.interventions.intervention import Intervention
from skillbench.tasks.inputs.errors import InputError

Tokens = tuple[int, ...]
Ending = Literal["stop", "length", "looped"]


@dataclass(frozen=True)
class Sampling:
    """Anything other than plain greedy decoding. A temperature of 0 takes the likeliest token."""

    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    repetition_penalty: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        signs = min(self.temperature, self.top_k) >= 0 and self.repetition_penalty > 0
        if not (signs and 0 <= self.top_p <= 1 and 0 <= self.min_p <= 1):
            raise InputError(f"a value is out of range in {self}; none may be negative")


@dataclass(frozen=True)
class Request:
    prompt: Tokens
    steering: Intervention | None = None
    max_new_tokens: int = 256
    until: tuple[str, ...] = ()
    """The response ends before the first of these that follows its thinking."""
    think_end: str | None = None
    """What ends the thinking, if the response is to start with some."""
    stop_loops: bool = False
    sampling: Sampling | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "prompt", tuple(self.prompt))
        until = [self.until] if isinstance(self.until, str) else self.until
        object.__setattr__(self, "until", tuple(filter(None, until)))
        if not isinstance(self.steering, Intervention | None):
            raise InputError("a request takes an intervention, such as Steering.of(direction)")
        if self.steering and not self.steering.blocks:  # α = 0 is the base arm, and shares its work
            object.__setattr__(self, "steering", None)


@dataclass(frozen=True)
class Response:
    text: str
    tokens: Tokens
    """Everything generated, including the token that ended it."""
    ending: Ending


@dataclass(frozen=True)
class Continuation:
    """A request for the log-likelihood of `tokens` after `prompt`."""

    prompt: Tokens
    tokens: Tokens
    steering: Intervention | None = None


class Likelihood(NamedTuple):
    logprob: float
    greedy: bool
    """Whether greedy decoding would have written this continuation."""
