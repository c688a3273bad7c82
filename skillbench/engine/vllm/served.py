"""Finding out which model a vLLM server holds, and refusing one that cannot stand for ours."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from torch import nn
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from skillbench.engine.vllm import server_side
from skillbench.engine.vllm.connection import Connection
from skillbench.engine.vllm.hooks import Hook
from skillbench.models.blocks import text_config
from skillbench.models.chat import end_tokens
from skillbench.models.description import ModelDescription
from skillbench.models.fingerprint import fingerprint
from skillbench.models.spec import DTYPES, ModelSpec, commit_of, loading
from skillbench.tasks.inputs.errors import InputError, unknown

_SNAPSHOT = re.compile(r".*/models--([^/]+)/snapshots/(\w+)")
_SAMPLE_TEXT = "The quick brown fox jumps over the lazy dog, and 12 + 30 = 42."
_ROUNDING = 0.25  # nats a token: well above what half precision does to a likelihood


class Served(NamedTuple):
    """What the server says of its model."""

    name: str
    revision: str
    dtype: str
    depth: int
    width: int
    longest: int
    """The most tokens in a prompt and its completion together."""
    hardware: str
    alias: str
    """The name under which requests ask for the model."""
    weights: str = ""


class Expected:
    """The model that the user named: all of it but its weights."""

    def __init__(self, spec: ModelSpec) -> None:
        if spec.device != "auto" or spec.device_map:
            raise InputError("a vLLM server places its own model; leave out device and device map")
        if spec.dtype not in ("auto", *DTYPES):
            raise unknown("dtype", spec.dtype, ["auto", *DTYPES])
        self._spec = spec
        with loading(spec.name):
            self.config = AutoConfig.from_pretrained(spec.name, revision=spec.revision)
            self.tokenizer = AutoTokenizer.from_pretrained(spec.name, revision=spec.revision)
        try:
            generation = GenerationConfig.from_pretrained(spec.name, revision=spec.revision)
        except OSError:  # the checkpoint has none
            generation = GenerationConfig.from_model_config(self.config)
        self._outline = nn.Module()  # for the functions that take a model and need no weights
        vars(self._outline).update(config=self.config, generation_config=generation)
        self.end_tokens = end_tokens(self._outline, self.tokenizer)
        self._text_config = text_config(self._outline)
        self.context: int | None = getattr(self._text_config, "max_position_embeddings", None)

    def identify(self, connection: Connection, *, afresh: bool) -> Served:
        """The server's model, if it is this one. Only `afresh` hashes a running server again."""
        hook = Hook(server_side.describe, [0])
        reply = connection.complete(prompt=[0], **hook.fields())
        served = Served(**hook.evidence(reply, 1)["served"], alias=reply.model)
        if difference := self._difference(served):
            raise InputError(f"{connection.name} {difference}")
        if connection.has_standing_hooks():
            raise InputError(
                f"{connection.name} has hooks registered for every request, which would change "
                "base too; restart it, or POST to /v1/hooks/clear"
            )
        hook = Hook(server_side.weigh, range(served.depth), (afresh,))
        saved = hook.evidence(connection.complete(prompt=[0], **hook.fields()), 1)
        return served._replace(weights=" ".join(saved["weights"]))

    def _difference(self, served: Served) -> str | None:
        spec, folder = self._spec, Path(self._spec.name)
        our_name = str(folder.resolve()) if folder.is_dir() else spec.name
        our_name, our_revision = _source(our_name, spec.revision)
        name, revision = _source(served.name, served.revision)
        if name != our_name:
            return f"holds {name}, not {our_name}; serve that, or name the server's model"
        commit = commit_of(spec.name, spec.revision)
        if not Path(name).is_absolute() and revision not in (our_revision, commit):
            return (
                f"holds revision {revision} of {name}, not {commit or our_revision}; give both the "
                "same --revision"
            )
        shape = self._text_config.num_hidden_layers, self._text_config.hidden_size
        if (served.depth, served.width) != shape:
            return (
                f"holds {served.depth} blocks of width {served.width}, but {name} has {shape[0]} "
                f"of width {shape[1]}; start it again"
            )
        if spec.dtype not in ("auto", served.dtype):
            return f"computes in {served.dtype}; start it with --dtype {spec.dtype}"
        return None

    def check_editable(self, connection: Connection, served: Served) -> None:
        """Raise unless writing every block's output back, unchanged, leaves the model as it is.

        The plugin adds up the two tensors that a block returns. Some, such as Granite 4.0's,
        return the sum already, so it would read and write states that are not the model's.
        """
        tokens = self.tokenizer.encode(_SAMPLE_TEXT)[: served.longest - 1]
        blocks = range(served.depth)
        unchanged: dict[int, server_side.Program] = dict.fromkeys(blocks, ([], {}, "state"))
        logprobs = []
        for programs in ({}, unchanged):
            hook = Hook(server_side.edit, blocks, (programs, 0, blocks[-1]))
            reply = connection.complete(prompt=tokens, prompt_logprobs=1, **hook.fields())
            hook.evidence(reply, len(tokens))
            logprobs.append([each.logprob for each in reply.candidates(tokens, 1)])
        if sum(abs(a - b) for a, b in zip(*logprobs, strict=True)) > _ROUNDING * len(tokens):
            raise InputError(
                f"vllm-lens misreads the blocks of {self.config.model_type} models: an edit that "
                "changes nothing changed the output; use SkillBench's own engine"
            )

    def description(self, served: Served) -> ModelDescription:
        # vLLM fuses and shards the weights, so their hash cannot be compared with the engine's.
        both = f"{served.weights} {served.dtype} {fingerprint(self._outline, self.tokenizer)}"
        return ModelDescription(
            name=self._spec.name,
            dtype=served.dtype,
            depth=served.depth,
            width=served.width,
            context=served.longest - 2,  # scoring sends the last token too, and gets one back
            hardware=f"{served.hardware}, vLLM",
            fingerprint=f"vllm1:{hashlib.sha256(both.encode()).hexdigest()[:32]}",
            path="vllm",
        )


def _source(name: str, revision: str) -> tuple[str, str]:
    """Offline, vLLM knows a Hub model only by its folder in the cache, which names the commit."""
    snapshot = _SNAPSHOT.fullmatch(name)
    return (snapshot[1].replace("--", "/"), snapshot[2]) if snapshot else (name, revision)
