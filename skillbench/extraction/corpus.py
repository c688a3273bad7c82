"""Groups of texts, and a model's states at their last tokens."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from jinja2 import TemplateError
from torch import Tensor

from skillbench.engine import Backend
from skillbench.engine.requests import Tokens
from skillbench.models.chat import chat_text
from skillbench.tasks.inputs.errors import InputError, first_line
from skillbench.tasks.inputs.files import write_whole
from skillbench.tasks.inputs.labelled import Text

_TEXTS_FOR_NORMS = 1000


class Corpus:
    """What an extraction method reads from. It notes what was read, for the file's header.

    With a `cache` folder, each group's result is kept there as soon as it is complete, so a killed
    extraction resumes.
    """

    def __init__(
        self, engine: Backend, groups: Mapping[str, Sequence[Text]], cache: Path | None = None
    ) -> None:
        self.engine, self.groups = engine, groups
        self._cache = cache
        self._read: dict[str, Sequence[Text]] = {}
        self._norms: dict[str, Tensor] = {}

    def states(
        self, names: Iterable[str], limit: int | None = None
    ) -> Iterator[tuple[str, Tensor]]:
        """Each group's `[texts, blocks, width]`, in the order in which the groups are completed."""
        missing = {}
        for name, tokens in self._tokens(names, limit):
            if kept := self._load(tokens):
                self._norms[name] = kept["states"].norm(dim=-1)
                yield name, kept["states"]
            else:
                missing[name] = tokens
        arrived: dict[str, dict[int, Tensor]] = {name: {} for name in missing}
        for name, row, state in stream_groups(self.engine, missing):
            arrived[name][row] = state
            if len(arrived[name]) == len(missing[name]):
                states = torch.stack([state for _, state in sorted(arrived.pop(name).items())])
                self._save({"states": states}, missing[name])
                self._norms[name] = states.norm(dim=-1)
                yield name, states

    def sums(self, names: Iterable[str]) -> dict[str, Tensor]:
        """Each group's sum of states, `[blocks, width]` in float64. No state is held."""
        sums, missing = {}, {}
        for name, tokens in self._tokens(names):
            if kept := self._load(tokens, "sum"):
                sums[name], self._norms[name] = kept["sum"], kept["norms"]
            elif kept := self._load(tokens):
                sums[name] = kept["states"].sum(dim=0, dtype=torch.float64)
                self._norms[name] = kept["states"].norm(dim=-1)
            else:
                missing[name] = tokens
        left = {name: len(tokens) for name, tokens in missing.items()}
        for name, row, state in stream_groups(self.engine, missing):
            if name not in sums:
                sums[name] = torch.zeros_like(state, dtype=torch.float64)
                self._norms[name] = torch.empty(min(left[name], _TEXTS_FOR_NORMS), len(state))
            sums[name] += state
            if row < _TEXTS_FOR_NORMS:
                self._norms[name][row] = state.norm(dim=-1)
            left[name] -= 1
            if not left[name]:
                self._save({"sum": sums[name], "norms": self._norms[name]}, missing[name], "sum")
        return sums

    def residual_norms(self) -> list[float]:
        """Per block, the median length of the states that were read."""
        return torch.cat(list(self._norms.values())).median(dim=0).values.tolist()

    def sha256(self) -> str:
        """The hash of the texts that were read."""
        return digest(self._read)

    def _tokens(
        self, names: Iterable[str], limit: int | None = None
    ) -> Iterator[tuple[str, list[Tokens]]]:
        for name in names:
            self._read[name] = self.groups[name][:limit]
            yield name, [text_tokens(self.engine.tokenizer, text) for text in self._read[name]]

    def _load(self, *key: object) -> dict[str, Tensor] | None:
        """A result that is missing or damaged is computed again."""
        if path := self._path(*key):
            with suppress(FileNotFoundError, safetensors.SafetensorError):
                return safetensors.torch.load(path.read_bytes())
        return None

    def _save(self, tensors: dict[str, Tensor], *key: object) -> None:
        if path := self._path(*key):
            write_whole(path, safetensors.torch.save(tensors))

    def _path(self, *key: object) -> Path | None:
        if self._cache is None:
            return None
        return self._cache / f"{digest([self.engine.fingerprint, *key])}.safetensors"


def stream_groups(
    engine: Backend, groups: Mapping[str, Sequence[Tokens]]
) -> Iterator[tuple[str, int, Tensor]]:
    """Each text's group, its row there and its state, in no fixed order."""
    places = [(name, row) for name, group in groups.items() for row in range(len(group))]
    for index, state in engine.stream_states([groups[name][row] for name, row in places]):
        yield *places[index], state


def text_tokens(tokenizer: Any, text: Text, *, reply: bool = True) -> Tokens:
    """A chat stops on its last word, with no end-of-turn token.

    With `reply`, one that ends on the user's turn goes on to where the model would start to answer.
    A model with no chat template gets the bare text.
    """
    if not isinstance(text, str) and not tokenizer.chat_template:
        text = "\n\n".join(message.content for message in text)
    if isinstance(text, str):
        return tuple(tokenizer.encode(text))
    opens_reply = reply and text[-1].role != "assistant"
    try:
        rendered = chat_text(
            tokenizer,
            [message._asdict() for message in text],
            add_generation_prompt=opens_reply,
            continue_final_message=not opens_reply,
            enable_thinking=False,
        )
    except (TemplateError, ValueError) as error:
        raise InputError(
            f"the model's template refuses the chat that starts {text[0].content[:40]!r} "
            f"({first_line(error)}); change its roles"
        ) from error
    return tuple(tokenizer.encode(rendered, add_special_tokens=False))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
