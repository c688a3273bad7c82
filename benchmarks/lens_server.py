"""The same work through a vLLM server that has the vllm-lens plugin."""

import base64
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.request import Request as HttpRequest
from urllib.request import urlopen
from uuid import uuid4

from skillbench import Request, Steering

_OPEN_REQUESTS = 256  # the server forms its own batches from them


def generate(url: str, model: str, arms: Sequence[Sequence[Request]]) -> list[str]:
    """Every response's text, in order. The plugin's plain vector steers at all positions.

    A steered request writes to the server's prefix cache, where an unsteered one would read it.
    So each steering has a salt of its own, and each call starts with an empty cache.
    """
    requests = [request for arm in arms for request in arm]
    steerings = dict.fromkeys(request.steering for request in requests)
    extras = {each: {"cache_salt": uuid4().hex} | _steering_fields(each) for each in steerings}
    address = f"{url.rstrip('/').removesuffix('/v1')}/v1/completions"

    def complete(request: Request) -> str:
        body = {"model": model, "prompt": request.prompt, "max_tokens": request.max_new_tokens}
        body |= {"temperature": 0, "repetition_penalty": 1} | extras[request.steering]
        post = HttpRequest(address, json.dumps(body).encode(), {"Content-Type": "application/json"})
        with urlopen(post) as answer:
            return json.load(answer)["choices"][0]["text"]

    with ThreadPoolExecutor(_OPEN_REQUESTS) as threads:
        return list(threads.map(complete, requests))


def _steering_fields(steering: Steering | None) -> dict[str, Any]:
    if steering is None:
        return {}
    offsets = steering.offsets[steering.blocks].float().numpy()
    data = base64.b64encode(offsets.tobytes()).decode()
    tensor = {"data": data, "dtype": "float32", "shape": offsets.shape}
    vector = {"activations": tensor, "layer_indices": steering.blocks}
    return {"vllm_xargs": {"apply_steering_vectors": json.dumps([vector])}}
