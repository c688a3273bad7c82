"""Choosing a back end, and starting it."""

from importlib.util import find_spec
from typing import overload

from skillbench.engine.backend import Backend
from skillbench.engine.engine import Engine
from skillbench.models.spec import ModelSpec
from skillbench.tasks.inputs.errors import InputError


@overload
def open_engine(spec: ModelSpec, *, batch_size: int | None = None) -> Engine: ...
@overload
def open_engine(
    spec: ModelSpec,
    *,
    batch_size: int | None = None,
    ray: str | None = None,
    vllm: str | None = None,
) -> Backend: ...
def open_engine(
    spec: ModelSpec,
    *,
    batch_size: int | None = None,
    ray: str | None = None,
    vllm: str | None = None,
) -> Backend:
    """An engine in this process, or else the Ray cluster at `ray` or the vLLM server at `vllm`."""
    if vllm is not None:
        if ray is not None:
            raise InputError("Ray and vLLM are two ways to run the model; give only one of them")
        from skillbench.engine.vllm.backend import VllmBackend

        return VllmBackend(spec, vllm, batch_size=batch_size)
    if ray is None:
        return Engine(*spec.load(), batch_size=batch_size)
    if find_spec("ray") is None:
        raise InputError("Ray is not installed; install SkillBench with its extra [ray]")
    from skillbench.engine.cluster import RayEngine

    return RayEngine(spec, ray, batch_size=batch_size)
