"""NumPy arrays of numbers in a PyTorch file, which its safe loader refuses by itself.

NumPy's own classes are not let in: `ndarray` will build an array of objects from any bytes, and so
lets a file forge pointers. These stand-ins only ever read numbers.
"""

import pickle
from typing import Any

import numpy as np


class _Dtype:
    def __init__(self, code: str, *_flags: object) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "iuf":
            raise pickle.UnpicklingError(f"an array of {self.dtype} holds no real numbers")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class PickledArray:
    def __init__(self, *_placeholders: object) -> None:
        self.values: Any = np.empty(0)

    def __setstate__(self, state: tuple[int, tuple[int, ...], _Dtype, bool, bytes]) -> None:
        _version, shape, dtype, by_column, raw = state
        self.values = np.frombuffer(raw, dtype.dtype).reshape(
            shape, order="F" if by_column else "C"
        )


def _scalar(dtype: _Dtype, raw: bytes) -> Any:
    return np.frombuffer(raw, dtype.dtype).item()


STAND_INS: list[Any] = [
    (_Dtype, "numpy.dtype"),
    (PickledArray, "numpy.ndarray"),
    *(
        (stand_in, f"numpy.{core}.multiarray.{name}")
        for stand_in, name in [(PickledArray, "_reconstruct"), (_scalar, "scalar")]
        for core in ("core", "_core")  # as NumPy 1 and NumPy 2 call it
    ),
]
"""For `torch.serialization.safe_globals`."""
