"""A run's servers, its budget, and the folder that remembers what it has paid for."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from skillbench.tasks.code.llm import Server, ServerError
from skillbench.tasks.code.llm_store import digest, remembered, store
from skillbench.tasks.code.synthesis.budget import Budget, MeteredClient
from skillbench.tasks.code.synthesis.plan import Plan
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import check_writable

EMBEDDING_KEY_VARIABLE = "SKILLBENCH_EMBEDDING_API_KEY"
_NO_SUCH_ROUTE = (404, 405, 501)


@dataclass(frozen=True)
class Workshop:
    plan: Plan
    folder: Path
    budget: Budget
    chat_server: Server
    embedding_server: Server

    def ask(self, step: str, model: str, prompt: str, temperature: float) -> str:
        """The reply is kept under its step, not its prompt: a traceback differs between runs."""
        ask = partial(self.chat_server.chat, model, prompt, temperature=temperature)
        return remembered(self.path(step), str, partial(ask, max_tokens=self.plan.max_tokens))

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        model, server = self.plan.embedder, self.embedding_server
        path = self.path(f"embeddings/{digest(model, texts)}")
        try:
            return remembered(path, list[list[float]], partial(server.embed, model, texts))
        except ServerError as error:
            if error.status not in _NO_SUCH_ROUTE:
                raise
            raise ServerError(
                f"{server.url} has no embeddings for {model} ({error.status}); name a server and a "
                "model that do with --embedding-base-url and --embedding-model"
            ) from None

    def path(self, step: str) -> Path:
        return self.folder / f"{step}.json"


@contextmanager
def open_workshop(plan: Plan, output: Path) -> Iterator[Workshop]:
    """One run at a time may use a folder, or each would have the whole budget to itself."""
    folder = output / "work"
    check_writable(folder / "lock")
    if not (folder / "plan.json").exists() and set(output.glob("[!.]*")) - {folder}:
        raise InputError(f"{output} holds other files; name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / "lock", blocking=False))
        except Timeout:
            raise InputError(f"another run is writing to {output}; wait for it to end") from None
        _check_same_run(plan, folder)
        budget = Budget(folder / "spent.json", plan.max_cost)
        connect = partial(Server, http=partial(MeteredClient, budget, plan.prices))
        chat = embeddings = stack.enter_context(connect(plan.base_url))
        if plan.embedding_base_url is not None:
            other = connect(plan.embedding_base_url, key_variable=EMBEDDING_KEY_VARIABLE)
            embeddings = stack.enter_context(other)
        yield Workshop(plan, folder, budget, chat, embeddings)


def _check_same_run(plan: Plan, folder: Path) -> None:
    """Until a problem has been proposed, a wrong model name may still be put right."""
    path = folder / "plan.json"
    now = {"pair": plan.pair, "model": plan.writer}
    before = remembered(path, dict[str, str], lambda: now)
    if not any(folder.glob("proposals/*.json")):
        store(path, now)
        return
    for name, value in now.items():
        if before.get(name) != value:
            raise InputError(
                f"{folder.parent} holds a run whose {name} is {before.get(name)}, not {value}; "
                "resume with that, or name another folder"
            )
