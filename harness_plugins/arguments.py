"""From lm-eval's arguments to SkillBench's."""

import logging
import random
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from skillbench.engine import Sampling
from skillbench.models.spec import ModelSpec
from skillbench.tasks.inputs.errors import InputError, unknown

logger = logging.getLogger(f"lm_eval.{__name__}")  # under lm-eval's handlers and level

_SAMPLING = {"temperature": float, "top_k": int, "top_p": float, "min_p": float}
_WITH_A_REMOTE_MODEL = {
    "revision", "device_map", "parallelize", "max_length", "prefix_token_id", "add_bos_token",
    "think_end_token", "enable_thinking", "chat_template_args",
}  # fmt: skip
_TRANSFORMERS_TOP_K = 50  # what `generate`, and so lm-eval's `hf`, samples with by default


def sampling(generation: Mapping[str, Any]) -> Sampling | None:
    """What a task's normalised generation arguments ask for; `None` is plain greedy."""
    known = ["until", "max_gen_toks", "do_sample", "repetition_penalty", *_SAMPLING]
    for name, value in generation.items():
        if name not in known and (name, value) != ("num_beams", 1):
            raise unknown("generation argument", name, known)
    penalty = float(generation.get("repetition_penalty", 1))
    if not generation["do_sample"]:
        return None if penalty == 1 else Sampling(repetition_penalty=penalty)
    given: dict[str, Any] = {
        n: kind(generation[n]) for n, kind in _SAMPLING.items() if n in generation
    }
    defaults: dict[str, Any] = {"temperature": 1.0, "top_k": _TRANSFORMERS_TOP_K}
    return Sampling(**defaults | given, repetition_penalty=penalty, seed=random.getrandbits(63))


def batch_limit(batch_size: int | str | None, max_batch_size: int | None) -> int | None:
    """lm-eval passes 1 when the user gave nothing, so 1 leaves the choice to the engine too."""
    if batch_size is None or re.fullmatch(r"1|auto(:.*)?", str(batch_size)):
        return max_batch_size
    if not str(batch_size).isdecimal():
        raise InputError(f"cannot read batch_size={batch_size!r}; give a number or auto")
    return int(batch_size)


def remote_spec(
    backend: str, pretrained: Any, dtype: str, device: str, hf_arguments: Mapping[str, Any]
) -> ModelSpec:
    """The model that `ray` or `vllm` is to run. An argument that it would not see is refused."""
    if not isinstance(pretrained, str):
        raise InputError(f"{backend}= needs pretrained as a name or a folder, not a loaded model")
    if unseen := hf_arguments.keys() - _WITH_A_REMOTE_MODEL:
        raise InputError(f"{min(unseen)}= cannot be combined with {backend}=; drop one of the two")
    spread = "auto" if hf_arguments.get("parallelize") else None
    revision = str(hf_arguments.get("revision", "main"))
    return ModelSpec(pretrained, revision, dtype, device, hf_arguments.get("device_map", spread))


def warn_of_idle(arguments: Collection[str], circumstance: str) -> None:
    for name in sorted(arguments):
        logger.warning("%s= has no effect %s.", name, circumstance)


@contextmanager
def catching_misspellings(given: Iterable[str], known: list[str]) -> Iterator[None]:
    """`hf` hands the arguments that it does not know to transformers, and some are meant for it.

    So one that resembles ours is refused at once, and any other when transformers rejects it.
    """
    for name in given:
        if name not in known and get_close_matches(name, known, cutoff=0.8):
            raise unknown("model argument", name, known)
    try:
        yield
    except TypeError as error:
        match = re.search(r"unexpected keyword argument '(\w+)'", str(error))
        if not match or match[1] not in given:
            raise
        raise unknown("model argument", match[1], known) from None
