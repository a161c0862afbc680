"""Runs a call on arrays of any library, on the right stream, and gives back the same kind."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any

import numpy as np

from . import _native
from ._array import LEGACY_STREAM
from ._libraries import NUMPY, VECC, Library, library_of
from ._native import Array

Axis = int | Sequence[int] | EllipsisType | None


def _handle_of(stream: Any) -> int | None:
    if stream is None or (isinstance(stream, int) and stream >= 0):
        return stream
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return int(getattr(stream, name))
    raise TypeError(f"a stream is one of PyTorch's or CuPy's, or a handle, not {stream!r}")


def _leader(values: Sequence[Any]) -> tuple[Library, Any]:
    """Another library's array on a GPU, else one of vecc's, else any."""
    arrays = [(library, value) for value in values if (library := library_of(value))]

    def rank(array: tuple[Library, Any]) -> int:
        library, value = array
        return 1 if library is VECC else 0 if library.is_on_gpu(value) else 2

    return min(arrays, key=rank, default=(NUMPY, None))


class _Operands:
    """Orders a call against the work of the libraries whose arrays it uses."""

    def __init__(self, values: Sequence[Any], stream: Any) -> None:
        self._library, leader = _leader(values)
        self.chosen = _handle_of(stream)
        self.ambient = None
        if self.chosen is None and self._library.is_on_gpu(leader):
            self.ambient = self._library.current_stream(leader)
        self.stream = self.ambient if self.chosen is None else self.chosen
        self._unordered: list[Array] = []

    def adopt(self, value: Any, writes: bool = False) -> Any:
        library = library_of(value)
        if library is None and not writes:
            return value
        array = (library or NUMPY).adopt(value, self.stream, writes)
        is_ordered = library is VECC or (library is self._library and library.has_streams)
        if array.device != "cpu" and not is_ordered:
            self._unordered.append(array)
        return array

    def finish(self) -> None:
        """Their owners could otherwise reuse or read such arrays while vecc still works on them."""
        if self._unordered and self.chosen is None:
            _native.synchronize_stream(self.ambient or LEGACY_STREAM)


def call(
    function: _native.Function,
    arguments: Sequence[Any],
    *,
    axis: Axis = ...,
    keepdims: bool = False,
    out: Any = None,
    offsets: Any = None,
    device: Any = None,
    stream: Any = None,
) -> list[Any]:
    outputs = [] if out is None else list(out) if isinstance(out, tuple | list) else [out]
    cuts = [] if offsets is None else [offsets if library_of(offsets) else np.asarray(offsets)]
    operands = _Operands([*arguments, *outputs, *cuts], stream)
    library, leader = _leader(arguments)
    made = []

    def allocate(type_name: str, shape: tuple[int, ...], home: str) -> Array:
        made.append(library.empty(type_name, shape, home))
        return library.adopt(made[-1], operands.stream, False)

    # The views are kept until the end, since some are the only owners of their memory.
    adopted = [operands.adopt(argument) for argument in arguments]
    results = function._run(
        adopted,
        axis,
        bool(keepdims),
        [operands.adopt(output, writes=True) for output in outputs],
        operands.adopt(cuts[0]) if cuts else None,
        None if device is None else str(device),
        operands.chosen,
        operands.ambient,
        allocate if library.has_streams else None,
    )
    operands.finish()
    return outputs or made or [library.convert(result, leader) for result in results]


def to_device(array: Any, device: Any = "auto") -> Array:
    """A copy that stays on the device, which is "auto", "cpu", "cuda" or "cuda:N"."""
    if not library_of(array):
        # np.asarray would drop the masks of rows in a list.
        array = np.ma.asanyarray(array)
        array = array if array.mask is not np.ma.nomask else array.data
    operands = _Operands([array], None)
    copy: Array = operands.adopt(array)._copy_to(str(device), operands.stream)
    operands.finish()
    return copy
