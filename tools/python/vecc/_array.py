"""The protocols through which other libraries read a vecc.Array."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._native import Array
from ._types import to_dtype

LEGACY_STREAM = 1
NO_STREAM = -1
_DLPACK_CPU = (1, 0)


def _to_numpy(
    self: Array, dtype: DTypeLike | None = None, copy: bool | None = None
) -> NDArray[Any]:
    host = self
    if self.device != "cpu":
        if copy is False:
            raise ValueError(f"the array is on {self.device}, so NumPy needs a copy")
        host, copy = self._copy_to("cpu", None), None
    result = host._to_numpy()
    return np.array(result, dtype) if copy else np.asarray(result, dtype)


def _cuda_array_interface(self: Array) -> dict[str, Any]:
    if self.device == "cpu" or self.type == "bf16":
        raise AttributeError("__cuda_array_interface__ describes neither host arrays nor bf16")
    self._hand_to(None)
    return {
        "version": 3,
        "shape": self.shape,
        "typestr": self.dtype.str,
        "data": (self._lend() if self.size else 0, False),
        "strides": None,
        "stream": LEGACY_STREAM,
    }


def _dlpack(
    self: Array,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
        if tuple(dl_device) != _DLPACK_CPU or copy is False:
            raise BufferError(f"the array is on {self.device}")
        self = self._copy_to("cpu", None)
    elif copy:
        self = self._copy_to(self.device, None)
    if stream != NO_STREAM:
        self._hand_to(stream)
    return self._to_capsule(max_version is not None and max_version[0] >= 1)


def _length(self: Array) -> int:
    if not self.shape:
        raise TypeError("an array without axes has no length")
    return self.shape[0]


def add_protocols(to_device: Callable[..., Array]) -> None:
    members = {
        "dtype": property(lambda self: to_dtype(self.type)),
        "item": lambda self: _to_numpy(self).item(),
        "__array__": _to_numpy,
        "__bool__": lambda self: bool(_to_numpy(self)),
        "__cuda_array_interface__": property(_cuda_array_interface),
        "__dlpack__": _dlpack,
        "__float__": lambda self: float(self.item()),
        "__int__": lambda self: int(self.item()),
        "__len__": _length,
        "__reduce__": lambda self: (
            to_device,
            (_to_numpy(self), "cpu" if self.device == "cpu" else "auto"),
        ),
        "__repr__": lambda self: f"<vecc.Array {self.type} {self.shape} on {self.device}>",
    }
    for name, member in members.items():
        setattr(Array, name, member)
