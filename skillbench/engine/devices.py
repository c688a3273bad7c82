"""What particular devices need, to be right and not to stall."""

from contextlib import AbstractContextManager
from pathlib import Path

import psutil
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # psutil sees only the host


def without_cudnn_attention() -> AbstractContextManager[object]:
    """cuDNN plans anew for each shape, for up to a second, and every pass has a new shape.

    On an H100 or later, torch would choose it for half-precision attention with a mask.
    """
    fused = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.OVERRIDEABLE]
    return sdpa_kernel([*fused, SDPBackend.MATH])


def misreads_pooled_attention(device: torch.device) -> bool:
    """Before torch 2.13, MPS gets attention wrong for permuted inputs and broadcast masks."""
    return device.type == "mps" and torch.__version__ < "2.13"  # torch compares it as a version


def free_memory(device: torch.device) -> int:
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + unused
    free = psutil.virtual_memory().available
    if device.type == "mps":  # it shares the host's memory, up to a limit of its own
        allowed = torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
        return max(0, min(free, allowed))
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdecimal():
        return max(0, min(free, int(limit) - psutil.Process().memory_info().rss))
    return free


def keep_freed_memory() -> None:
    """Stop glibc from returning each pass's activations to the system, to fault them in again.

    It raises both of its thresholds to fit the largest block yet freed, up to 32 MiB (see
    M_MMAP_THRESHOLD in mallopt(3)). So one block, allocated and dropped, is all that it takes.
    """
    torch.empty(31 * 2**20, dtype=torch.uint8)


def forget_shapes(device: torch.device) -> None:
    """MPS keeps memory for every shape that it has seen, and every pass has a new shape."""
    if device.type == "mps":
        torch.mps.empty_cache()


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has an exception class for it. The CPU and MPS allocators say so in words."""
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        words in str(error)
        for words in ("can't allocate memory", "not enough memory", "out of memory")
    )
