"""The engine on several machines: each Ray worker runs an ordinary engine on shares of the work."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import ray
import torch
from torch import Tensor

from skillbench.engine.backend import Backend, in_order
from skillbench.engine.engine import Engine
from skillbench.engine.requests import Continuation, Likelihood, Request, Response, Tokens
from skillbench.models.description import ModelDescription
from skillbench.models.spec import ModelSpec
from skillbench.tasks.inputs.errors import InputError, first_line

logger = logging.getLogger(__name__)

Q = TypeVar("Q")

_SHARES_PER_WORKER = 4  # more would even out the load, but each share ends on a half-empty batch
_LARGEST_SHARE = 2048
_START_SECONDS = 300


class Worker:
    def __init__(self, spec: ModelSpec, batch_size: int | None, threads: int) -> None:
        self._spec, self._batch_size = spec, batch_size
        torch.set_num_threads(threads)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(*self._spec.load(), batch_size=self._batch_size, progress=False)

    def describe(self) -> tuple[ModelDescription, Any, Any]:
        return self._engine.description, self._engine.config, self._engine.tokenizer

    def run(self, stream: str, requests: Sequence[Any]) -> list[Any]:
        return in_order(getattr(self._engine, stream)(requests))


class RayEngine(Backend):
    """One worker for each GPU of the cluster, or for each machine if it has no GPU.

    A worker that dies costs only its current share, which another one runs again. This process
    holds no weights.
    """

    def __init__(
        self, spec: ModelSpec, address: str, *, batch_size: int | None = None, progress: bool = True
    ) -> None:
        try:
            ray.init(address, ignore_reinit_error=True, logging_level=logging.WARNING)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"cannot reach Ray at {address!r} ({first_line(error)})") from None
        self.workers = [
            ray.remote(num_cpus=cpus, num_gpus=gpus)(Worker).remote(spec, batch_size, cpus)
            for cpus, gpus in _places(whole_machines=spec.device_map is not None)
        ]
        self._drop_workers_that_cannot_start()
        described = _get([worker.describe.remote() for worker in self.workers])
        if len({description.fingerprint for description, _, _ in described}) != 1:
            raise InputError("Ray's workers hold different models; give a revision and a dtype")
        self._description, self.config, self.tokenizer = described[0]
        self.batch_size, self.progress = batch_size, progress

    @property
    def description(self) -> ModelDescription:
        description: ModelDescription = self._description
        return description

    def _drop_workers_that_cannot_start(self) -> None:
        """Ray would wait for ever for a machine that another job is using."""
        starts = {worker.__ray_ready__.remote(): worker for worker in self.workers}
        _, late = ray.wait(list(starts), num_returns=len(starts), timeout=_START_SECONDS)
        for start in late:
            logger.warning("A Ray worker found no free machine; going on without it.")
            ray.kill(starts[start])
            self.workers.remove(starts[start])
        if not self.workers:
            raise InputError("no machine of the Ray cluster is free; stop its other jobs")

    def stream_responses(self, requests: Sequence[Request]) -> Iterator[tuple[int, Response]]:
        return self._spread("stream_responses", requests, lambda r: r.prompt, "Generating")

    def stream_likelihoods(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, Likelihood]]:
        return self._spread("stream_likelihoods", continuations, lambda c: c.prompt, "Scoring")

    def stream_states(self, texts: Sequence[Tokens]) -> Iterator[tuple[int, Tensor]]:
        return self._spread("stream_states", texts, lambda text: text, "Recording")

    def stream_divergences(
        self, continuations: Sequence[Continuation]
    ) -> Iterator[tuple[int, float]]:
        label = "Measuring drift"
        return self._spread("stream_divergences", continuations, lambda c: c.prompt, label)

    def _spread(
        self, stream: str, requests: Sequence[Q], prompt: Callable[[Q], Tokens], label: str
    ) -> Iterator[tuple[int, Any]]:
        # Sorted, so that requests with a prefix in common go to one worker.
        order = sorted(range(len(requests)), key=lambda i: prompt(requests[i]))
        size = min(_LARGEST_SHARE, len(order) // (_SHARES_PER_WORKER * len(self.workers) or 1) + 1)
        waiting = deque(order[start : start + size] for start in range(0, len(order), size))
        idle = list(self.workers)
        running: dict[Any, tuple[Any, list[int]]] = {}
        with self._bar(len(requests), label) as bar:
            while waiting or running:
                if not self.workers:
                    raise InputError("every Ray worker has died; see the cluster's logs")
                while waiting and idle:
                    worker, share = idle.pop(), waiting.popleft()
                    running[worker.run.remote(stream, [requests[i] for i in share])] = worker, share
                (finished,), _ = ray.wait(list(running))
                worker, share = running.pop(finished)
                try:
                    results = _get(finished)
                except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
                    logger.warning("A Ray worker died; the others take over its requests.")
                    self.workers.remove(worker)
                    waiting.appendleft(share)
                    continue
                idle.append(worker)
                bar.update(len(share))
                yield from zip(share, results, strict=True)


def _places(whole_machines: bool) -> list[tuple[int, int]]:
    """The CPUs and GPUs of each worker."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    machines = [(int(n["CPU"]), int(n.get("GPU", 0))) for n in nodes if n.get("CPU", 0) >= 1]
    machines = [(cpus, gpus) for cpus, gpus in machines if gpus] or machines
    if not machines:
        raise InputError("the Ray cluster has no machine with a CPU; add a worker")
    if whole_machines or not machines[0][1]:
        return machines
    return [(max(1, cpus // gpus), 1) for cpus, gpus in machines for _ in range(min(cpus, gpus))]


def _get(references: Any) -> Any:
    """A worker's complaint about the input arrives as itself, not wrapped in a traceback."""
    try:
        return ray.get(references)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, InputError):
            raise error.cause from None
        raise
