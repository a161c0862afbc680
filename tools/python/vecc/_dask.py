"""Calls on Dask arrays, as graphs of calls on their chunks.

Each array is first arranged as all the batch axes and then its core axes. One dimension may stay
in chunks: each phase then finds the totals of every chunk, and merges them in order.
"""

import functools
import itertools
import math
import operator
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from . import _calls, _native
from ._libraries import is_instance, library_of
from ._types import to_dtype, to_type_name

if TYPE_CHECKING:
    from ._native import _Operand

_MERGED_AT_ONCE = 8
_ANY_ADDRESS = 256

Key = tuple[Hashable, ...]


def _stand_in(type_name: str, shape: Sequence[int] = ()) -> _native.Array:
    """An array whose elements are never read."""
    return _native.view(_ANY_ADDRESS, type_name, shape, None, True, False, None)


@functools.lru_cache(maxsize=64)
def _in_chunks(
    function: _native.Function, kinds: tuple[Any, ...], dimension: int
) -> list[_native.Function]:
    arguments = [_stand_in(kind) if isinstance(kind, str) else kind() for kind in kinds]
    return function._in_chunks(arguments, dimension)


@dataclass(frozen=True)
class _Work:
    """What the tasks of one call share."""

    function: _native.Function
    numbers: tuple[Any, ...]  # One for each argument; None for an array.
    kinds: tuple[Any, ...]  # The type of each: an array's name for it, or a number's class.
    device: Any
    dimension: int | None  # That stays in chunks.

    def pieces(self) -> list[_native.Function]:
        if self.dimension is None:
            return [self.function]
        return _in_chunks(self.function, self.kinds, self.dimension)

    def apply(
        self, piece: int, place: tuple[int, ...], blocks: list[Any], totals: list[list[Any]]
    ) -> list[Any]:
        arrays = (np.asarray(b) if isinstance(b, np.generic) else b for b in blocks)
        arguments = [next(arrays) if number is None else number for number in self.numbers]
        return self._call(piece, [*arguments, *place, *itertools.chain(*totals)])

    def merge(self, piece: int, totals: list[list[Any]]) -> list[Any]:
        return functools.reduce(lambda left, right: self._call(piece, left + right), totals)

    def _call(self, piece: int, arguments: list[Any]) -> list[Any]:
        return _calls.call(self.pieces()[piece], arguments, device=self.device)


def _as_chunk(value: Any) -> Any:
    """Numbers, lists and the arrays that Dask takes stay as they are."""
    stays = isinstance(value, da.Array | np.ndarray) or is_instance(value, "cupy", "ndarray")
    return value if stays or not library_of(value) else np.asarray(_calls.to_device(value, "cpu"))


def _to_dask(value: Any, operand: "_Operand") -> Any:
    if isinstance(value, list | tuple):
        value = np.asarray(value, to_dtype(operand["type"]))
    if not isinstance(value, da.Array):
        return da.from_array(value, -1, asarray=False)
    if value.size == 0:
        return value
    # Beside an empty chunk, Dask would broadcast an axis of length 1 against itself.
    for axis, lengths in enumerate(value.chunks):
        if 0 in lengths:
            filled = [number for number, length in enumerate(lengths) if length]
            value = value.blocks[(slice(None),) * axis + (filled,)]
    return value


def _reshaped(array: Any, shape: list[int]) -> Any:
    # Dask cannot reshape an empty array.
    return array.reshape(shape) if array.size else da.empty_like(array, shape=shape, chunks=-1)


def _arrangement(operand: "_Operand") -> tuple[list[int], list[int]]:
    """An order of the operand's axes, and the shape that they then fold into."""
    shape = operand["shape"]
    order = [axis for axis in operand["batch_axes"] if axis >= 0]
    order += itertools.chain(*operand["core_axes"])
    order += [axis for axis in range(len(shape)) if axis not in order]
    folded = [shape[axis] if axis >= 0 else 1 for axis in operand["batch_axes"]]
    return order, folded + [math.prod(shape[a] for a in axes) for axes in operand["core_axes"]]


def _arranged(array: Any, operand: "_Operand") -> Any:
    order, folded = _arrangement(operand)
    return _reshaped(array.transpose(order), folded)


def _restored(array: Any, operand: "_Operand") -> Any:
    order, _ = _arrangement(operand)
    unfolded = _reshaped(array, [operand["shape"][axis] for axis in order])
    return unfolded.transpose([order.index(axis) for axis in range(len(order))])


class _Graph:
    def __init__(self, work: _Work, inputs: list[tuple[Any, "_Operand"]]) -> None:
        self.work = work
        self.batch_rank = len(inputs[0][1]["batch_axes"])
        labelled: list[Any] = []
        for number, (array, operand) in enumerate(inputs):
            labels = self._labels(operand, number)
            whole = {axis: -1 for axis, label in enumerate(labels) if label.startswith("whole")}
            labelled += [array.rechunk(whole), labels]
        self.chunks, self.arrays = da.unify_chunks(*labelled)
        self.labels = labelled[1::2]
        self.name = f"{work.function._name}-{tokenize(work, *self.arrays)}"
        self.tasks: dict[Key, Any] = {}

    def _labels(self, operand: "_Operand", number: int) -> list[str]:
        return [f"batch {axis}" for axis in range(self.batch_rank)] + [
            "cut"
            if dimension is not None and dimension == self.work.dimension
            else f"whole {number} {axis}"
            for axis, dimension in enumerate(operand["dimensions"])
        ]

    def _apply(
        self, piece: int, batch: tuple[int, ...], totals: list[Key], chunks: range
    ) -> list[Key]:
        lengths = self.chunks.get("cut", ())
        starts = list(itertools.accumulate(lengths, initial=0))
        keys: list[Key] = []
        for chunk in chunks:
            at = {f"batch {axis}": index for axis, index in enumerate(batch)} | {"cut": chunk}
            blocks = [
                (
                    array.name,
                    *(
                        at[label] if count > 1 else 0
                        for label, count in zip(labels, array.numblocks, strict=True)
                    ),
                )
                for array, labels in zip(self.arrays, self.labels, strict=True)
            ]
            place = (starts[chunk], starts[-1]) if lengths else ()
            keys.append((self.name, piece, 0, *batch, chunk))
            self.tasks[keys[-1]] = (
                functools.partial(self.work.apply, piece, place),
                blocks,
                list(totals),
            )
        return keys

    def _merge(self, piece: int, batch: tuple[int, ...], keys: list[Key], level: int = 0) -> Key:
        if len(keys) == 1:
            return keys[0]
        merged: list[Key] = []
        for first in range(0, len(keys), _MERGED_AT_ONCE):
            merged.append((self.name, piece, level, *batch, first))
            self.tasks[merged[-1]] = (
                functools.partial(self.work.merge, piece),
                keys[first : first + _MERGED_AT_ONCE],
            )
        return self._merge(piece, batch, merged, level + 1)

    def results(self, outputs: list["_Operand"], like: Any) -> list[Any]:
        labels = [self._labels(output, -1) for output in outputs]
        names = [f"{self.name}-{number}" for number in range(len(outputs))]
        batch_chunks = [self.chunks[f"batch {axis}"] for axis in range(self.batch_rank)]
        chunks = range(len(self.chunks.get("cut", (0,))))
        last_piece = len(self.work.pieces()) - 1
        layers: dict[str, dict[Key, Any]] = {name: {} for name in names}
        for batch in itertools.product(*(range(len(lengths)) for lengths in batch_chunks)):
            totals: list[Key] = []
            for piece in range(0, last_piece, 2):
                totals.append(
                    self._merge(piece + 1, batch, self._apply(piece, batch, totals, chunks))
                )
            # Any one chunk gives the results that do not have its dimension.
            has_cut_results = any("cut" in own for own in labels)
            keys = self._apply(
                last_piece, batch, totals, chunks if has_cut_results else chunks[-1:]
            )
            for number, (name, own) in enumerate(zip(names, labels, strict=True)):
                for chunk, key in enumerate(keys if "cut" in own else keys[-1:]):
                    core = (chunk if label == "cut" else 0 for label in own[self.batch_rank :])
                    layers[name][(name, *batch, *core)] = (operator.itemgetter(number), key)

        shared = HighLevelGraph.from_collections(self.name, self.tasks, self.arrays)
        arrays = []
        for name, own, output in zip(names, labels, outputs, strict=True):
            graph = HighLevelGraph(
                {**shared.layers, name: layers[name]}, {**shared.dependencies, name: {self.name}}
            )
            shape = _arrangement(output)[1]
            own_chunks = [
                self.chunks.get(label, (length,)) for label, length in zip(own, shape, strict=True)
            ]
            meta = meta_from_array(like._meta, len(shape), to_dtype(output["type"]))
            arrays.append(_restored(da.Array(graph, name, own_chunks, meta=meta), output))
        return arrays


def call(
    function: _native.Function,
    arguments: Sequence[Any],
    *,
    axis: _calls.Axis = ...,
    keepdims: bool = False,
    device: Any = None,
    **others: Any,
) -> list[Any]:
    if given := [name for name, value in others.items() if value is not None]:
        raise TypeError(f"a call on Dask arrays cannot take {given[0]}")
    like = next(value for value in arguments if isinstance(value, da.Array))
    values = [_as_chunk(value) for value in arguments]
    if any(isinstance(value, da.Array) and math.isnan(value.size) for value in values):
        raise ValueError("the sizes of an array's chunks are unknown; call .compute_chunk_sizes()")
    numbers = tuple(
        value if isinstance(value, int | float | np.generic) else None for value in values
    )
    typed = [
        _stand_in(to_type_name(value.dtype), value.shape)
        if number is None and hasattr(value, "shape")
        else value
        for value, number in zip(values, numbers, strict=True)
    ]
    operands = function._layout(typed, axis, bool(keepdims))

    inputs = [
        (_arranged(_to_dask(value, operand), operand), operand)
        for value, number, operand in zip(values, numbers, operands, strict=False)
        if number is None
    ]
    types = (to_type_name(array.dtype) for array, _ in inputs)
    kinds: tuple[Any, ...] = tuple(
        next(types) if number is None else type(number) for number in numbers
    )
    counts = {
        (count, dimension)
        for array, operand in inputs
        for count, dimension in zip(
            array.numblocks[len(operand["batch_axes"]) :], operand["dimensions"], strict=True
        )
        if count > 1 and dimension is not None
    }
    cut = next((d for _, d in sorted(counts, reverse=True) if _in_chunks(function, kinds, d)), None)
    graph = _Graph(_Work(function, numbers, kinds, device, cut), inputs)
    return graph.results(operands[len(arguments) :], like)
