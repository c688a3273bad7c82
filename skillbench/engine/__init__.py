"""Requests in, responses out: batched, with each row under its own steering."""

from skillbench.engine.engine import Engine, open_engine
from skillbench.engine.requests import Continuation, Likelihood, Request, Response, Sampling

__all__ = ["Continuation", "Engine", "Likelihood", "Request", "Response", "Sampling", "open_engine"]
