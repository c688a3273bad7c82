"""What to synthesize, with which models, and what that should cost."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.inputs.errors import InputError, unknown

SURPLUS = 3.5
"""Problems proposed for each example that is missing."""
BATCH = 5
"""Problems asked for in one call."""


class Price(NamedTuple):
    """US dollars for a million tokens."""

    prompt: float
    reply: float = 0.0

    def of(self, prompt_tokens: float, reply_tokens: float) -> float:
        return (self.prompt * prompt_tokens + self.reply * reply_tokens) / 1e6


PRICES = {
    "gpt-6.1-terra": Price(1.00, 5.00),
    "gpt-6-luna": Price(0.10, 0.50),
    "gpt-4o": Price(2.50, 10.00),
    "gpt-4o-mini": Price(0.15, 0.60),
    "text-embedding-3-small": Price(0.02),
}
"""OpenAI's list prices, as public price guides quoted them in 2026."""


@dataclass(frozen=True)
class Plan:
    pair: str
    target: int = 200
    writer: str = "gpt-6.1-terra"
    checker: str = "gpt-6-luna"
    embedder: str = "text-embedding-3-small"
    max_tokens: int = 2048
    max_cost: float = 15.0
    prices: Mapping[str, Price] = field(default_factory=PRICES.copy)
    base_url: str | None = None
    embedding_base_url: str | None = None
    workers: int = 8

    def __post_init__(self) -> None:
        if self.pair not in DIRECTIONS:
            raise unknown("pair to train on", self.pair, DIRECTIONS)
        if not 0 <= self.max_cost < math.inf:
            raise InputError(f"the cost cap is {self.max_cost}; give dollars, from 0 up")
        for model in (self.writer, self.checker, self.embedder):
            if model not in self.prices:
                raise InputError(
                    f"no price is known for {model}; give --price {model}=PROMPT,REPLY in dollars "
                    f"for a million tokens, or --price {model}=0 if it is free"
                )


class Estimate(NamedTuple):
    stage: str
    model: str
    calls: int
    dollars: float


def batches_for(missing: int) -> int:
    return math.ceil(SURPLUS * missing / BATCH)


def estimate(plan: Plan) -> list[Estimate]:
    """The cost of a whole run, if 30% are accepted and a quarter of solutions need one repair.

    The acceptance rate is the study's. The repair rate and the token counts are guesses, and
    leave out a model's reasoning.
    """
    batches = batches_for(plan.target)
    solutions = 2 * plan.target / 0.3
    stages = (  # calls, and the tokens in the prompt and the reply of each
        ("propose", plan.writer, batches, 450, 200 * BATCH),
        ("deduplicate", plan.embedder, batches, 120 * BATCH, 0),
        ("solve", plan.writer, math.ceil(1.25 * solutions), 400, 250),
        ("verify", plan.checker, math.ceil(solutions), 500, 20),
    )
    return [
        Estimate(stage, model, calls, calls * plan.prices[model].of(prompt, reply))
        for stage, model, calls, prompt, reply in stages
    ]


def read_prices(given: Iterable[str]) -> dict[str, Price]:
    """The default prices, overridden by each `MODEL=PROMPT,REPLY` or `MODEL=BOTH`."""
    prices = PRICES.copy()
    for text in given:
        model, _, amounts = text.rpartition("=")
        try:
            dollars = [float(amount) for amount in amounts.split(",")]
        except ValueError:
            dollars = []
        if not model or len(dollars) not in (1, 2) or not all(0 <= d < math.inf for d in dollars):
            raise InputError(f"cannot read the price {text!r}; write it as gpt-6-luna=0.1,0.5")
        prices[model.strip()] = Price(dollars[0], dollars[-1])
    return prices
