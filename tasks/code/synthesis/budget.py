"""The cost cap. It meters HTTP requests, so it also sees the retries of the `openai` client."""

import json
from collections.abc import Mapping
from pathlib import Path
from threading import Condition
from typing import Any

import httpx2
import openai
from pydantic import BaseModel, NonNegativeInt, PositiveInt, ValidationError

from skillbench.tasks.code.llm_store import remembered, store
from skillbench.tasks.code.synthesis.plan import Price


class CapReachedError(Exception):
    """The next request could take the spending past the cap."""


class Budget:
    """Before a request leaves, the most that it can cost is set aside and written down as spent.

    So neither other threads nor the run that follows a kill can spend that money again.
    """

    def __init__(self, ledger: Path, cap: float) -> None:
        self.spent = remembered(ledger, float, lambda: 0.0)
        self._ledger = ledger
        self._cap = cap
        self._held: list[float] = []
        self._turn = Condition()

    def hold(self, most: float) -> None:
        """Waits for requests in flight, which mostly cost far less than was held for them."""
        with self._turn:
            while most and self.spent + sum(self._held) + most > self._cap:
                if not self._held:
                    raise CapReachedError
                self._turn.wait()
            store(self._ledger, self.spent + sum(self._held) + most)
            self._held.append(most)

    def settle(self, most: float, cost: float) -> None:
        with self._turn:
            self._held.remove(most)
            self.spent += cost
            self._turn.notify_all()
            store(self._ledger, self.spent + sum(self._held))


class _Usage(BaseModel):
    prompt_tokens: PositiveInt
    completion_tokens: NonNegativeInt = 0


class _Bill(BaseModel):
    usage: _Usage


class MeteredClient(openai.DefaultHttpxClient):
    """A request whose cost is unknown, such as one whose reply was lost, counts at its most."""

    def __init__(self, budget: Budget, prices: Mapping[str, Price]) -> None:
        super().__init__()
        self._budget = budget
        self._prices = prices

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        body = json.loads(request.content)
        price = self._prices[body["model"]]
        longest_reply = body.get("max_completion_tokens", body.get("max_tokens", 0))
        # No token is shorter than a byte, whatever the tokenizer.
        cost = most = price.of(len(request.content), longest_reply)
        self._budget.hold(most)
        try:
            response = super().send(request, **options)
            cost = _billed(response, price, most)
            return response
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            cost = 0.0
            raise
        finally:
            self._budget.settle(most, cost)


def _billed(response: httpx2.Response, price: Price, most: float) -> float:
    """A refusal (4xx) is free. A 5xx may come from a gateway, after the model has done the work."""
    if response.is_client_error:
        return 0.0
    try:
        usage = _Bill.model_validate_json(response.read()).usage
    except ValidationError:
        return most
    return price.of(usage.prompt_tokens, usage.completion_tokens)
