"""Requests in, responses out: batched, with each row under its own steering."""

from skillbench.engine.backend import Backend
from skillbench.engine.cache import Cache
from skillbench.engine.engine import Engine
from skillbench.engine.launch import open_engine
from skillbench.engine.requests import Continuation, Likelihood, Request, Response, Sampling
from skillbench.models.description import ModelDescription

__all__ = [
    "Backend",
    "Cache",
    "Continuation",
    "Engine",
    "Likelihood",
    "ModelDescription",
    "Request",
    "Response",
    "Sampling",
    "open_engine",
]
