"""What every Python peer provides, and the formulas that array libraries share."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import ml_dtypes  # noqa: F401 (It gives NumPy the type bfloat16.)
import numpy as np

from peers import row_lengths
from workloads import Workload

Array = Any
Function = Callable[..., Any]

RATE = 0.02
VOLATILITY = 0.3
EPSILON = 1e-5
CAPACITY = 5
SQRT_HALF = math.sqrt(0.5)


class Peer(ABC):
    version: str
    compiles_each_shape = False
    tunes = False

    @abstractmethod
    def function(self, workload: Workload) -> Function | None:
        """What to call on the inputs, if the library suits the workload. It allocates results."""

    @abstractmethod
    def repeated(self, pattern: Array, shape: list[int]) -> Array:
        """A device array that is filled with copies of a NumPy vector."""

    @abstractmethod
    def wait(self, result: Any) -> None:
        """Returns once the call that gave `result`, and those before it, have finished."""

    @abstractmethod
    def release_memory(self) -> None:
        """Leaves the device's memory to the other peers."""

    def host_add(self, workload: Workload) -> Function | None:
        """What to call on `host_arrays` to add them on the device, if the library can."""
        return None

    def rows(self, offsets: Array) -> Array:
        """NumPy offsets in the form that the library takes, which is then the last input."""
        raise NotImplementedError

    def inputs(self, workload: Workload) -> list[Array]:
        """Random data that repeat with a prime period, so that little has to be uploaded."""
        if workload.brief and not self.compiles_each_shape:
            return [self._view(workload)]
        arrays = list(map(self.repeated, _patterns(workload), workload.shapes))
        return [*arrays, self.rows(host_offsets(workload))] if workload.rows else arrays

    def prepare(self, workload: Workload) -> None:
        """Compiles what it can, while other peers do the same, and keeps the device nearly idle."""
        if workload.rows:
            host_offsets(workload)  # They are kept.
        small = workload.shortened(2048)
        if function := self.function(small):
            self.wait(function(*self.inputs(small)))

    @functools.cached_property
    def _pools(self) -> dict[str, Array]:
        return {}

    def _view(self, workload: Workload) -> Array:
        """A part of the one array that is kept for each type."""
        (shape,) = workload.shapes
        size = math.prod(shape)
        if len(self._pools.get(workload.type, ())) < size:
            (pattern,) = _patterns(workload)
            self._pools[workload.type] = self.repeated(pattern, [1 << (size - 1).bit_length()])
            self.wait(None)
        return self._pools[workload.type][:size].reshape(tuple(shape))


def host_inputs(workload: Workload) -> list[Array]:
    return list(map(np.resize, _patterns(workload), workload.shapes))


def host_arrays(workload: Workload) -> list[Array]:
    """NumPy inputs, and then the array for the result unless the call is to allocate it."""
    inputs = host_inputs(workload)
    return inputs if workload.allocates else [*inputs, inputs[0].copy()]


def host_offsets(workload: Workload) -> Array:
    return row_lengths.offsets(workload.rows, workload.shapes[0][0])


def _patterns(workload: Workload) -> list[Array]:
    uniform = np.random.default_rng(0).uniform
    return [uniform(*each.range, 65_521).astype(each.numpy_type) for each in workload.inputs]


def formulas(xp: Any, erf: Function, axis: int) -> dict[str, Function]:
    """Every operation as whole-array expressions, for a module `xp` that resembles NumPy."""

    def normal_cdf(x: Array) -> Array:
        return 0.5 * (1 + erf(x * SQRT_HALF))

    def black_scholes(price: Array, strike: Array, years: Array) -> tuple[Array, Array]:
        spread = VOLATILITY * xp.sqrt(years)
        d1 = (xp.log(price / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / spread
        discounted = strike * xp.exp(-RATE * years)
        call = price * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
        return call, call - price + discounted

    def softmax(x: Array) -> Array:
        powers = xp.exp(x - x.max(axis, keepdims=True))
        return powers / powers.sum(axis, keepdims=True)

    def layer_norm(x: Array) -> Array:
        return (x - x.mean(axis, keepdims=True)) / xp.sqrt(x.var(axis, keepdims=True) + EPSILON)

    def squared_distances(points: Array, others: Array) -> Array:
        return ((points[:, None, :] - others[None, :, :]) ** 2).sum(-1)

    def along(x: Array) -> int | None:
        # Some libraries keep their best kernels for reductions that name no axis.
        return None if x.ndim == 1 else axis

    return {
        "add": lambda a, b: a + b,
        "multiply": lambda a, b: a * b,
        "gelu": lambda x: x * normal_cdf(x),
        "black_scholes": black_scholes,
        "add_transposed": lambda a, b: a + b.T,
        "difference": lambda x: x[1:] - x[:-1],
        "sum": lambda x: x.sum(along(x)),
        "dot": xp.dot,
        "argmax": lambda x: x.argmax(along(x)),
        "stats": lambda x: (x.mean(along(x)), x.var(along(x)), x.min(along(x)), x.max(along(x))),
        "layer_norm": layer_norm,
        "softmax": softmax,
        "nearest": lambda points, centres: squared_distances(points, centres).argmin(-1),
        "kernel_sum": lambda points, others: xp.exp(-squared_distances(points, others)).sum(-1),
        "cumsum": lambda x: x.cumsum(axis),
    }
