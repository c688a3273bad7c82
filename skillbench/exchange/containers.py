"""The kinds of file that hold tensors, read without running code and within the size limit."""

import io
import json
import pickle
import tempfile
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.serialization import safe_globals

from skillbench.exchange.pickled_arrays import STAND_INS, PickledArray
from skillbench.interventions.direction_file import MAX_FILE_BYTES
from skillbench.tasks.inputs.errors import InputError, first_line

_CONTROL_VECTOR = "controlvector"


@dataclass(frozen=True)
class Container:
    name: str
    suffixes: tuple[str, ...]
    load: Callable[[Path], Any]
    dump: Callable[[Any], bytes]

    def read(self, path: Path) -> Any:
        if not (size := path.stat().st_size):
            raise InputError("it is empty; copy or write it again")
        check_size(size)
        try:
            content = self.load(path)
            check_size(4 * _count_values(content))
        except InputError:
            raise
        except Exception as error:  # each library fails on a damaged file in many ways of its own
            raise InputError(
                f"it is damaged or not {self.name} ({first_line(error)[:200]}); copy it again"
            ) from None
        return content


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError("it is over the limit of 1 GiB, or would expand past it; split the set")


def _count_values(content: Any, levels: int = 2) -> int:
    """A view or a list can repeat a few stored values any number of times."""
    if isinstance(content, dict) and levels:
        return sum(_count_values(value, levels - 1) for value in content.values())
    if isinstance(content, list | tuple) and content:
        return len(content) * _count_values(content[0], 0)
    return content.numel() if isinstance(content, Tensor) else 1


def _check_archive(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))


def _from_numpy(array: Any) -> Tensor:
    check_size(4 * array.size)
    return torch.from_numpy(np.array(array, dtype=array.dtype.newbyteorder("=")))


def _written_by(save: Callable[[io.BytesIO], None]) -> bytes:
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def _load_torch(path: Path) -> Any:
    _check_archive(path)
    try:
        with warnings.catch_warnings(action="ignore"), safe_globals(STAND_INS):
            return _as_tensors(torch.load(path, map_location="cpu", weights_only=True))
    except pickle.UnpicklingError:
        raise InputError(
            "it is damaged, or holds Python objects, which could run code when loaded; "
            "save the tensors alone, such as a SteeringVector's layer_activations"
        ) from None


def _as_tensors(content: Any, levels: int = 2) -> Any:
    if isinstance(content, dict) and levels:
        return {key: _as_tensors(value, levels - 1) for key, value in content.items()}
    return _from_numpy(content.values) if isinstance(content, PickledArray) else content


def _load_npz(path: Path) -> dict[str, Tensor]:
    _check_archive(path)
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        return {name: _from_numpy(array) for name, array in archive.items()}


def _dump_npz(tensors: dict[str, Tensor]) -> bytes:
    """Not `np.savez`, which would take a direction named `file` for its own argument."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, tensor in tensors.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), NPY.dump(tensor))
    return buffer.getvalue()


class _BoundedReader(gguf.GGUFReader):
    """The library reads on past the end of a file, without end if a length in it is damaged."""

    def _get(self, offset: int, dtype: Any, count: int = 1, override_order: Any = None) -> Any:
        values = super()._get(offset, dtype, count, override_order)
        if len(values) < count:
            raise EOFError("it ends too early")
        return values


def _load_gguf(path: Path) -> dict[str, Any]:
    """In the layout of an `.svec` file, which holds the same things."""
    reader = _BoundedReader(path)
    field = reader.get_field("general.architecture")
    if (architecture := field and field.contents()) != _CONTROL_VECTOR:
        raise InputError(f"its architecture is {architecture!r}; name a control vector instead")
    if any(tensor.data.dtype.kind != "f" for tensor in reader.tensors):
        raise InputError("its tensors are quantised; write them as float32")
    by_block = {t.name.removeprefix("direction."): _from_numpy(t.data) for t in reader.tensors}
    return {"directions": by_block}


def _dump_gguf(content: dict[str, Any]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        writer = gguf.GGUFWriter(path := Path(folder, "vectors.gguf"), _CONTROL_VECTOR)
        writer.add_string(f"{_CONTROL_VECTOR}.model_hint", content["model_type"])
        writer.add_uint32(f"{_CONTROL_VECTOR}.layer_count", len(content["directions"]))
        for block, vector in content["directions"].items():
            writer.add_tensor(f"direction.{block}", vector.numpy())
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()


GGUF = Container("GGUF", (".gguf",), _load_gguf, _dump_gguf)
TORCH = Container(
    "a PyTorch file",
    (".pt", ".pth"),
    _load_torch,
    lambda content: _written_by(lambda file: torch.save(content, file)),
)
SVEC = Container(
    "JSON",
    (".svec",),
    lambda path: json.loads(path.read_bytes()),
    lambda content: json.dumps(content, default=Tensor.tolist).encode(),
)
NPY = Container(
    "a NumPy array of numbers",
    (".npy",),
    lambda path: _from_numpy(np.lib.format.open_memmap(path, mode="r")),  # never unpickles
    lambda tensor: _written_by(lambda file: np.save(file, tensor.numpy())),
)
NPZ = Container("a NumPy archive of numbers", (".npz",), _load_npz, _dump_npz)
SAFETENSORS = Container(
    "safetensors", (".safetensors",), safetensors.torch.load_file, safetensors.torch.save
)
CONTAINERS = {
    suffix: container
    for container in (GGUF, TORCH, SVEC, NPY, NPZ, SAFETENSORS)
    for suffix in container.suffixes
}
