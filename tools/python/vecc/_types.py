"""Element types, between .vec's names and NumPy's."""

import functools
from typing import Any

import numpy as np

_NUMPY_NAMES = {
    "bool": "bool",
    "bf16": "bfloat16",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
}
_VEC_NAMES = {theirs: ours for ours, theirs in _NUMPY_NAMES.items()}


def numpy_name(type_name: str) -> str:
    return _NUMPY_NAMES[type_name]


@functools.cache
def to_dtype(type_name: str) -> np.dtype[Any]:
    if type_name == "bf16":
        import ml_dtypes  # NumPy has no such type of its own.

        dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return dtype
    return np.dtype(numpy_name(type_name))


@functools.cache
def to_type_name(dtype: np.dtype[Any]) -> str:
    if dtype.name not in _VEC_NAMES:
        raise TypeError(f"vecc has no type for an array of {dtype}")
    return _VEC_NAMES[dtype.name]
