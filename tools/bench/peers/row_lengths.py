"""The ragged rows of row_lengths.hpp, which explains them."""

import functools

import numpy as np
from numpy.typing import NDArray

BATCH = 1 << 16


@functools.cache
def offsets(law: str, total: int) -> NDArray[np.int64]:
    parts = [np.zeros(1, np.int64)]
    while parts[-1][-1] < total:
        rows = np.arange(1, BATCH + 1, dtype=np.uint64) + BATCH * (len(parts) - 1)
        parts.append(parts[-1][-1] + _lengths(law, rows).cumsum())
    ends = np.concatenate(parts)
    return np.append(ends[ends < total], total)


def _lengths(law: str, rows: NDArray[np.uint64]) -> NDArray[np.int64]:
    bits = rows * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    u: NDArray[np.float64] = (bits >> 11).astype(np.float64) * 2.0**-53
    if law == "power":
        return (4 / (1 - u)).clip(max=3e7).astype(np.int64)
    low, high = map(int, law.split("-"))
    return low + (u * (high - low + 1)).astype(np.int64)
