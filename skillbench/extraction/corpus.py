"""Groups of training texts, and a model's states at their last tokens."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from skillbench.engine import Engine
from skillbench.engine.requests import Tokens
from skillbench.tasks.files import write_whole


class Corpus:
    """What an extraction method reads from. It notes what was read, for the file's header.

    With a `cache` folder, each group's states are kept there as soon as they are complete, so a
    killed extraction resumes.
    """

    def __init__(
        self, engine: Engine, groups: Mapping[str, Sequence[str]], cache: Path | None = None
    ) -> None:
        self.engine, self.groups = engine, groups
        self._cache = cache
        self._read: dict[str, Sequence[str]] = {}
        self._norms: dict[str, Tensor] = {}

    def states(
        self, names: Iterable[str], limit: int | None = None
    ) -> Iterator[tuple[str, Tensor]]:
        """Each group's `[texts, blocks, width]`, in the order in which the groups are completed."""
        texts = {name: self.groups[name][:limit] for name in names}
        for name, states in self._record(texts):
            self._read[name], self._norms[name] = texts[name], states.norm(dim=-1)
            yield name, states

    def residual_norms(self) -> list[float]:
        """Per block, the median length of the states that were read."""
        return torch.cat(list(self._norms.values())).median(dim=0).values.tolist()

    def sha256(self) -> str:
        """The hash of the texts that were read."""
        return digest(self._read)

    def _record(self, texts: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, Tensor]]:
        missing: dict[str, list[Tokens]] = {}
        for name, group in texts.items():
            tokens = list(map(tuple, self.engine.tokenizer(list(group))["input_ids"]))
            if (path := self._path(tokens)) and path.exists():
                yield name, safetensors.torch.load(path.read_bytes())["states"]
            else:
                missing[name] = tokens
        places = [(name, row) for name, group in missing.items() for row in range(len(group))]
        arrived: dict[str, dict[int, Tensor]] = {name: {} for name in missing}
        for index, state in self.engine.stream_states([missing[name][row] for name, row in places]):
            name, row = places[index]
            arrived[name][row] = state
            if len(arrived[name]) == len(missing[name]):
                states = torch.stack([state for _, state in sorted(arrived.pop(name).items())])
                if path := self._path(missing[name]):
                    write_whole(path, safetensors.torch.save({"states": states}))
                yield name, states

    def _path(self, tokens: list[Tokens]) -> Path | None:
        if self._cache is None:
            return None
        return self._cache / f"{digest([self.engine.fingerprint, tokens])}.safetensors"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
