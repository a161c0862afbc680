"""numba-cuda: kernels with one thread an item, cuda.reduce and cuda.guvectorize."""

import functools
import importlib.metadata
import math
from typing import Any

import numpy as np

from peers.peer import CAPACITY, RATE, SQRT_HALF, VOLATILITY, Array, Function, Peer
from workloads import Workload

# numba-cuda 0.30 needs this name, which NumPy 2.5 dropped.
vars(np).setdefault("row_stack", np.vstack)

from numba import cuda, float32  # noqa: E402

BLOCK = 256


def _repeat(pattern: Array, out: Array) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = pattern[i % pattern.size]


def add(a: Array, b: Array, out: Array) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


def multiply(a: Array, b: Array, out: Array) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] * b[i]


def add_row(a: Array, row: Array, out: Array) -> None:
    i, j = divmod(cuda.grid(1), a.shape[1])
    if i < a.shape[0]:
        out[i, j] = a[i, j] + row[j]


def multiply_row(a: Array, row: Array, out: Array) -> None:
    i, j = divmod(cuda.grid(1), a.shape[1])
    if i < a.shape[0]:
        out[i, j] = a[i, j] * row[j]


def add_transposed(a: Array, b: Array, out: Array) -> None:
    i, j = divmod(cuda.grid(1), a.shape[1])
    if i < a.shape[0]:
        out[i, j] = a[i, j] + b[j, i]


def difference(x: Array, out: Array) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i + 1] - x[i]


def gelu(x: Array, out: Array) -> None:
    i = cuda.grid(1)
    if i < out.size:
        wide = float32(x[i])
        out[i] = float32(0.5) * wide * (float32(1) + math.erf(wide * float32(SQRT_HALF)))


def black_scholes(price: Array, strike: Array, years: Array, call: Array, put: Array) -> None:
    i = cuda.grid(1)
    if i < call.size:
        real = price.dtype.type  # A bare constant would make the arithmetic f64.
        spread = real(VOLATILITY) * math.sqrt(years[i])
        drift = real(RATE + 0.5 * VOLATILITY**2) * years[i]
        d1 = (math.log(price[i] / strike[i]) + drift) / spread
        discounted = strike[i] * math.exp(real(-RATE) * years[i])
        gain = price[i] * (real(1) + math.erf(d1 * real(SQRT_HALF)))
        cost = discounted * (real(1) + math.erf((d1 - spread) * real(SQRT_HALF)))
        value = real(0.5) * (gain - cost)
        call[i], put[i] = value, value - price[i] + discounted


def row_sums(x: Array, out: Array) -> None:
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        for j in range(x.shape[1]):
            total += x[i, j]
        out[i] = total


def column_sums(x: Array, out: Array) -> None:
    j = cuda.grid(1)
    if j < out.size:
        total = float32(0)
        for i in range(x.shape[0]):
            total += x[i, j]
        out[j] = total


def softmax(x: Array, out: Array) -> None:
    i = cuda.grid(1)
    if i < x.shape[0]:
        largest, total = x[i, 0], float32(0)
        for value in x[i]:
            largest = max(largest, value)
        for value in x[i]:
            total += math.exp(value - largest)
        for j in range(x.shape[1]):
            out[i, j] = math.exp(x[i, j] - largest) / total


def _squared_distance(p: Array, q: Array) -> Any:
    total = float32(0)
    for k in range(p.size):
        total += (p[k] - q[k]) * (p[k] - q[k])
    return total


squared_distance = cuda.jit(device=True)(_squared_distance)


def nearest(points: Array, centres: Array, out: Array) -> None:
    i = cuda.grid(1)
    if i < out.size:
        best, least = 0, float32(math.inf)
        for j in range(centres.shape[0]):
            distance = squared_distance(points[i], centres[j])
            if distance < least:
                best, least = j, distance
        out[i] = best


def kernel_sum(points: Array, others: Array, out: Array) -> None:
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        for j in range(others.shape[0]):
            total += math.exp(-squared_distance(points[i], others[j]))
        out[i] = total


def bucket(rain: Array, capacity: Any, out: Array) -> None:
    level = float32(0)
    for i in range(rain.shape[0]):
        level = min(float32(0.9) * level + rain[i], capacity)
        out[i] = level


@functools.cache
def _bucket_gufunc() -> Function:
    gufunc = cuda.guvectorize(["void(float32[:], float32, float32[:])"], "(n),()->(n)")(bucket)
    # A plain number would be uploaded in every call.
    capacity = cuda.to_device(np.full(1, CAPACITY, np.float32))
    return lambda rain: gufunc(rain, capacity)


def _plus(a: Any, b: Any) -> Any:
    return a + b


class Numba(Peer):
    def __init__(self, _device: str) -> None:
        self.version = importlib.metadata.version("numba-cuda")
        self.jit = functools.cache(cuda.jit)
        self.total: Function = cuda.reduce(_plus)
        self.wait(None)

    def function(self, workload: Workload) -> Function | None:
        shape, dtype = workload.shapes[0], workload.numpy_type
        match workload.operation, len(shape):
            case "add", 1:
                return self._launcher(add, shape, dtype)
            case "add", 2:
                return self._launcher(add_row, shape, dtype)
            case "multiply", 2:
                return self._launcher(multiply_row, shape, dtype)
            case "add_transposed", 2:
                return self._launcher(add_transposed, shape, dtype)
            case "difference", 1:
                return self._launcher(difference, [shape[0] - 1], dtype)
            case "gelu", 1:
                return self._launcher(gelu, shape, dtype)
            case "black_scholes", 1:
                return self._launcher(black_scholes, shape, dtype, results=2)
            case "sum", 1:
                return self.total
            case "dot", 1:
                products = self._launcher(multiply, shape, dtype)
                return lambda x, y: self.total(*products(x, y))
            case "sum", 2 if workload.axis == 0 and shape[1] >= BLOCK:
                return self._launcher(column_sums, shape[1:], dtype)
            case "sum", 2 if workload.axis != 0 and shape[0] >= BLOCK:
                return self._launcher(row_sums, shape[:1], dtype)
            case "softmax", 2:
                return self._launcher(softmax, shape, dtype, threads=shape[0])
            case "nearest", 2:
                return self._launcher(nearest, shape[:1], "int64")
            case "kernel_sum", 2:
                return self._launcher(kernel_sum, shape[:1], dtype)
            case "bucket", 2:
                return _bucket_gufunc()
        return None

    def host_add(self, workload: Workload) -> Function:
        launch = self._launcher(add, workload.shapes[0], workload.numpy_type)

        def call(a: Array, b: Array, out: Array = None) -> Array:
            return launch(cuda.to_device(a), cuda.to_device(b))[0].copy_to_host(out)

        return call

    def repeated(self, pattern: Array, shape: list[int]) -> Array:
        fill = self._launcher(_repeat, [math.prod(shape)], pattern.dtype.name)
        return fill(cuda.to_device(pattern))[0].reshape(*shape)

    def wait(self, result: Any) -> None:
        cuda.synchronize()

    def release_memory(self) -> None:
        cuda.current_context().deallocations.clear()

    def _launcher(
        self, kernel: Function, shape: list[int], dtype: str, results: int = 1, threads: int = 0
    ) -> Function:
        """Allocates results of `shape`, and gives each of their elements a thread by default."""
        launch = self.jit(kernel)[-(-(threads or math.prod(shape)) // BLOCK), BLOCK]

        def call(*inputs: Array) -> list[Array]:
            outputs = [cuda.device_array(tuple(shape), dtype) for _ in range(results)]
            launch(*inputs, *outputs)
            return outputs

        return call
