"""The hooks that run in the vLLM server, on one request's states after one block.

This file is sent as source text, since bytecode fits only one version of Python. So it imports
nothing from SkillBench, and it keeps only JSON values in `saved`, which goes back with the reply.
"""

import base64
import hashlib
import json
import platform
import sys
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

Step = tuple[str, tuple[Any, ...], dict[str, Any], list[str]]
"""An operator, its arguments and keywords, and names for its results. `{"name": n}` is a value."""
Program = tuple[list[Step], dict[str, Tensor], str]
"""Steps that edit the value `state`, `[1, width]`; their constants; and the name of the result."""


def call(hook: Callable[..., Any], arguments: tuple[Any, ...], context: Any, states: Tensor) -> Any:
    """Run a hook, and note in `saved` up to which position it has run at this block with no gap.

    An error is only noted. If it reached the plugin, the block's edits would be dropped for every
    request in the batch, also for those that had already noted theirs.
    """
    saved, block = context.saved, context.layer_idx
    try:
        # The plugin passes no position, and counting tokens fails when vLLM recomputes a request.
        plugin = sys._getframe(1).f_locals
        worker = plugin["extension"]
        start = int(worker.model_runner.requests[plugin["req_id"]].num_computed_tokens)
        where = SimpleNamespace(worker=worker, block=block, start=start, saved=saved)
        edited = hook(where, states, *arguments)
        if start <= (reached := saved.get(f"reached {block}", 0)):
            saved[f"reached {block}"] = max(reached, start + len(states))
    except Exception as error:
        saved.setdefault("error", f"{type(error).__name__}: {error}")
        return None
    return edited


def edit(where: Any, states: Tensor, programs: dict[int, Program], first: int, last: int) -> Any:
    """Edit the states from position `first` on, and see that those of block `last` are finite."""
    edited, skipped = None, max(0, first - where.start)
    if where.block in programs and skipped < len(states):
        edited = states.clone()
        edited[skipped:] = run(programs[where.block], states[skipped:].float())
    if where.block == last and not (states if edited is None else edited).isfinite().all():
        where.saved["overflowed"] = True
    return edited


def run(program: Program, states: Tensor) -> Tensor:
    """Apply a program to each of `states`, `[tokens, width]`."""
    steps, constants, result = program
    constants.update({name: value.to(states.device) for name, value in constants.items()})

    def on_one(state: Tensor) -> Any:
        values = {**constants, "state": state, "device": states.device}
        for operator, arguments, keywords, names in steps:
            named = {key: _filled(value, values) for key, value in keywords.items()}
            results = attrgetter(operator)(torch.ops)(*_filled(arguments, values), **named)
            values.update(zip(names, [results] if torch.is_tensor(results) else results))  # noqa: B905
        return values[result]

    edited: Tensor = on_one(states) if len(states) == 1 else torch.vmap(on_one)(states[:, None])
    return edited.reshape(states.shape)


def _filled(argument: Any, values: dict[str, Any]) -> Any:
    if isinstance(argument, list | tuple):
        return [_filled(each, values) for each in argument]
    return values[argument["name"]] if isinstance(argument, dict) else argument


def record(where: Any, states: Tensor, position: int) -> None:
    """Save the state at `position`, as float32 in base64."""
    if 0 <= position - where.start < len(states):
        state = states[position - where.start].float().cpu().numpy()
        where.saved[f"state {where.block}"] = base64.b64encode(state.tobytes()).decode()


def describe(where: Any, states: Tensor) -> None:
    """Save which model the server has loaded, and how."""
    config, device = where.worker.model_config, states.device
    folder, processor = Path(config.model), f"{platform.machine()} {device.type.upper()}"
    where.saved["served"] = {
        "name": str(folder.resolve()) if folder.is_dir() else config.model,
        "revision": str(getattr(config.revision, "resolved", config.revision) or "main"),
        "dtype": str(config.dtype).removeprefix("torch."),
        "depth": config.get_total_num_hidden_layers(),
        "width": states.shape[-1],
        "longest": config.max_model_len,
        "hardware": torch.cuda.get_device_name(device) if device.type == "cuda" else processor,
    }


def weigh(where: Any, states: Tensor, afresh: bool) -> None:
    """Save a hash of this worker's share of the model. The plugin joins the workers' lists."""
    worker = where.worker
    if "weights" not in where.saved:
        if afresh or not hasattr(worker, "skillbench_hash"):  # a restart loses the attribute
            worker.skillbench_hash = _model_hash(worker)
        where.saved["weights"] = [worker.skillbench_hash]


def _model_hash(worker: Any) -> str:
    config, model = worker.model_config, worker.model_runner.model
    fields = config.hf_config.to_dict() | {"transformers_version": "", "_name_or_path": ""}
    settings = [fields, config.quantization, worker.cache_config.cache_dtype]
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
    # On a CPU, vLLM hands each matrix to a kernel and empties the weight. Only products show it.
    packed = [m for m in model.modules() if hasattr(m, "cpu_linear") and not m.weight.numel()]
    for tensor in (*model.state_dict().values(), *map(_product, packed)):
        digest.update(f"{tensor.dtype}{list(tensor.shape)}".encode())
        digest.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy())
    return digest.hexdigest()


def _product(layer: Any) -> Any:
    width = getattr(layer, "input_size_per_partition", layer.input_size)
    inputs = torch.arange(8.0 * width).sin().view(8, width).to(layer.params_dtype)
    return layer.cpu_linear(inputs, layer.weight, None)
