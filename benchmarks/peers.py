"""The same work through other tools, on the model that is already loaded.

Each generator takes arms and returns every response's text, in order. A peer is imported only
when it is asked for, so `generate` needs nothing but transformers.
"""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch
from workloads import Arm

from skillbench import Request, Steering, steer
from skillbench.engine.devices import without_cudnn_attention


def lm_eval_hf(model: Any, tokenizer: Any, arms: Sequence[Arm], batch_size: int) -> list[str]:
    """It cannot steer, so it runs each arm's prompts unsteered: a floor for tools built on it."""
    from lm_eval.models.huggingface import HFLM

    lm = HFLM(model, tokenizer=tokenizer, batch_size=batch_size)
    return [text for arm in arms for text in _generate_until(lm, arm)]


def lm_eval_steered(model: Any, tokenizer: Any, arms: Sequence[Arm], batch_size: int) -> list[str]:
    """One configuration at a time, at every position."""
    from lm_eval.models.hf_steered import SteeredModel

    def run(steering: Steering | None, requests: Arm) -> list[str]:
        config = {
            f"layers.{block}": {"steering_vector": vector, "action": "add"}
            for block, vector in _vectors(steering).items()
        }
        with tempfile.TemporaryDirectory() as folder:
            torch.save(config, path := Path(folder) / "steer.pt")
            lm = SteeredModel(model, str(path), tokenizer=tokenizer, batch_size=batch_size)
        return _generate_until(lm, requests)

    return _by_steering(arms, run)


def steering_vectors(model: Any, tokenizer: Any, arms: Sequence[Arm], batch_size: int) -> list[str]:
    """For a response alone it steers the last position of each pass, as SkillBench does."""
    from steering_vectors import SteeringVector

    def steered(steering: Steering) -> AbstractContextManager[Any]:
        first = 0 if steering.positions == "all" else -1
        return SteeringVector(_vectors(steering)).apply(model, min_token_index=first)

    return _generate(model, tokenizer, arms, batch_size, steered)


def generate(model: Any, tokenizer: Any, arms: Sequence[Arm], batch_size: int) -> list[str]:
    """transformers alone, inside SkillBench's `steer`."""
    return _generate(model, tokenizer, arms, batch_size, partial(steer, model))


def _generate(
    model: Any,
    tokenizer: Any,
    arms: Sequence[Arm],
    batch_size: int,
    steered: Callable[[Steering], AbstractContextManager[Any]],
) -> list[str]:
    """`model.generate`, spared the stalls of cuDNN as the engine is."""
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token

    def run(steering: Steering | None, requests: Arm) -> list[str]:
        texts = {}
        by_length = sorted(requests, key=lambda request: len(request.prompt))
        with without_cudnn_attention(), steered(steering) if steering else nullcontext():
            for start in range(0, len(by_length), batch_size):
                batch = by_length[start : start + batch_size]
                ids = {"input_ids": [list(request.prompt) for request in batch]}
                inputs = tokenizer.pad(ids, padding_side="left", return_tensors="pt")
                output = model.generate(
                    **inputs.to(model.device),
                    max_new_tokens=batch[0].max_new_tokens,
                    do_sample=False,
                )
                new = output[:, inputs["input_ids"].shape[1] :]
                texts |= zip(
                    batch, tokenizer.batch_decode(new, skip_special_tokens=True), strict=True
                )
        return [texts[request] for request in requests]

    return _by_steering(arms, run)


def record_activations(model: Any, tokenizer: Any, texts: Sequence[str], batch_size: int) -> None:
    """It takes pairs. Sorting by length spares it most of its padding."""
    from steering_vectors import extract_activations

    ordered = sorted(texts, key=lambda text: len(tokenizer.encode(text)))
    pairs = list(zip(ordered[::2], ordered[1::2], strict=False))
    extract_activations(model, tokenizer, pairs, batch_size=batch_size)


def _vectors(steering: Steering | None) -> dict[int, torch.Tensor]:
    return {block: steering.offsets[block] for block in steering.blocks} if steering else {}


def _by_steering(
    arms: Sequence[Arm], run: Callable[[Steering | None, Arm], list[str]]
) -> list[str]:
    requests = [request for arm in arms for request in arm]
    texts: dict[Request, str] = {}
    for steering in dict.fromkeys(request.steering for request in requests):
        group = [request for request in requests if request.steering == steering]
        texts |= zip(group, run(steering, group), strict=True)
    return [texts[request] for request in requests]


def _generate_until(lm: Any, requests: Arm) -> list[str]:
    from lm_eval.api.instance import Instance

    instances = [
        Instance(
            "generate_until",
            {},
            (lm.tokenizer.decode(r.prompt), {"until": [], "max_gen_toks": r.max_new_tokens}),
            index,
        )
        for index, r in enumerate(requests)
    ]
    return list(lm.generate_until(instances, disable_tqdm=True))


GENERATORS = {
    "generate": generate,
    "hf": lm_eval_hf,
    "steered": lm_eval_steered,
    "steering-vectors": steering_vectors,
}
