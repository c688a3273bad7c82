"""A hook as vllm-lens takes it in a request, and the evidence that it ran."""

import base64
import inspect
import json
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from skillbench.engine.vllm import server_side
from skillbench.engine.vllm.connection import Reply
from skillbench.models.blocks import format_layers
from skillbench.tasks.inputs.errors import InputError

_SOURCE = inspect.getsource(server_side)
_BUILD = "exec(source, scope) or partial(scope['call'], scope[function], arguments)"


@dataclass(frozen=True)
class Hook:
    function: Callable[..., Any]
    """One of `server_side`."""
    blocks: Sequence[int]
    arguments: tuple[Any, ...] = ()

    def fields(self) -> dict[str, Any]:
        """What a request needs in order to carry this hook."""
        pickled = base64.b64encode(pickle.dumps(_Callable(self), protocol=5)).decode()
        hook = {"fn": {"cloudpickle": pickled}, "layer_indices": list(self.blocks)}
        # A request with a hook writes to the prefix cache. Under a new salt, no other reads that.
        return {"vllm_xargs": {"apply_hooks": json.dumps([hook])}, "cache_salt": uuid4().hex}

    def evidence(self, reply: Reply, positions: int) -> dict[str, Any]:
        """What the hook saved, if it ran at all its blocks on each of the first `positions`.

        The plugin answers as usual when a hook was skipped, and so does a server without it.
        """
        if not reply.hook_results:
            raise InputError(
                "the vLLM server ran no hook, so it cannot steer; install vllm-lens 1.3 beside "
                "vLLM, unset VLLM_LENS_DISABLE, and start it again"
            )
        saved = reply.hook_results.get("0", {})
        if error := saved.get("error"):
            raise InputError(
                f"SkillBench's hook failed in the vLLM server ({str(error).splitlines()[0]}); "
                "use vllm-lens 1.3 and the version of vLLM that it asks for"
            )
        if missed := [b for b in self.blocks if saved.get(f"reached {b}", 0) < positions]:
            raise InputError(
                f"the vLLM server skipped the hook for some tokens at blocks "
                f"{format_layers(missed)}, so its reply was discarded; see the server's log"
            )
        return saved


@dataclass(frozen=True)
class _Callable:
    """Unpickles as the function that the plugin calls, built from the source of `server_side`."""

    hook: Hook

    def __reduce__(self) -> tuple[Any, ...]:
        names = {
            "source": _SOURCE,
            "scope": {"__name__": "skillbench_hook"},
            "partial": partial,
            "function": self.hook.function.__name__,
            "arguments": self.hook.arguments,
        }
        return eval, (_BUILD, names)
