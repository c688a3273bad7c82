"""Loading a model on the hardware at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM, AutoTokenizer

from skillbench.tasks.inputs.errors import InputError, first_line, unknown

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def choose_device(device: str = "auto") -> torch.device:
    """`auto` is the machine's accelerator if it has one, else the CPU."""
    present = torch.accelerator.current_accelerator(check_available=True)
    if device == "auto":
        return present or torch.device("cpu")
    try:
        chosen = torch.device(device)
    except RuntimeError:
        raise unknown("device", device, ["auto", "cpu", "cuda", "cuda:0", "mps"]) from None
    if chosen.type != "cpu" and not (
        present
        and chosen.type == present.type
        and (chosen.index or 0) < torch.accelerator.device_count()
    ):
        raise InputError(f"this machine has no device {device!r}; use auto or cpu")
    return chosen


def choose_dtype(dtype: str | torch.dtype, device: torch.device) -> torch.dtype:
    """`auto` is bfloat16 where the hardware computes in it, and float32 where it would emulate."""
    if isinstance(dtype, torch.dtype):
        return dtype
    if dtype != "auto":
        if dtype not in DTYPES:
            raise unknown("dtype", str(dtype), ["auto", *DTYPES])
        return DTYPES[dtype]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


@contextmanager
def loading(name: object) -> Iterator[None]:
    """Turn a failure to fetch or read a model into one line."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(
            f"cannot load the model {name!r}; check its name, the network and HF_TOKEN, "
            f"or give a local folder ({first_line(error)})"
        ) from error


@dataclass(frozen=True)
class ModelSpec:
    """Enough to load the same model again, in another process too."""

    name: str
    revision: str = "main"
    dtype: str = "auto"
    device: str = "auto"
    device_map: str | None = None
    """`auto` spreads a model that is larger than one card over all of them."""

    def load(self, *, untrusted: bool = False) -> tuple[Any, Any]:
        """The model and its tokenizer. An `untrusted` one gets to run no code and no pickle."""
        device = choose_device(self.device)
        source: dict[str, Any] = {"revision": self.revision}
        if untrusted:
            source["trust_remote_code"] = False
        with loading(self.name):
            model = AutoModelForCausalLM.from_pretrained(
                self.name,
                dtype=choose_dtype(self.dtype, device),
                device_map=self.device_map or device,
                use_safetensors=untrusted or None,
                **source,
            )
            return model.eval(), AutoTokenizer.from_pretrained(self.name, **source)


def commit_of(name: str, revision: str = "main") -> str | None:
    """The commit of a Hub model that is already downloaded. A local folder has none."""
    config = (
        None
        if Path(name).is_dir()
        else try_to_load_from_cache(name, "config.json", revision=revision)
    )
    return Path(config).parent.name if isinstance(config, str) else None
