"""numexpr, and Numba's parallel target, on every core."""

import math
from typing import Any

import numba
import numpy as np

from peers.peer import RATE, SQRT_HALF, VOLATILITY, Array, Function, Peer
from workloads import Workload

f32 = np.float32


class OnCpu(Peer):
    def repeated(self, pattern: Array, shape: list[int]) -> Array:
        return np.resize(pattern, shape)

    def wait(self, result: Any) -> None:
        """Calls return when they are done."""

    def release_memory(self) -> None:
        """It has no pool."""


class Numexpr(OnCpu):
    """Its own reductions use one thread and lose to NumPy's, which stand in for them."""

    def __init__(self, _device: str) -> None:
        import numexpr

        self.version = numexpr.__version__
        self.evaluate: Function = lambda text, **values: numexpr.evaluate(text, values)

    def function(self, workload: Workload) -> Function:
        functions: dict[str, Function] = {
            "add": lambda a, b: self.evaluate("a + b", a=a, b=b),
            "sum": np.sum,
            "black_scholes": self._black_scholes,
            "softmax": self._softmax,
            "stats": self._stats,
        }
        return functions[workload.operation]

    def _normal_cdf(self, x: Array) -> Array:
        """It has no erf. This is formula 26.2.17 of Abramowitz and Stegun, good to 1e-7."""
        factors = [0.31938153, -0.356563782, 1.781477937, -1.821255978, 1.330274429]
        named = {f"b{i}": f32(b / math.sqrt(2 * math.pi)) for i, b in enumerate(factors)}
        t = self.evaluate("1 / (1 + p * abs(x))", x=x, p=f32(0.2316419))
        tail = "exp(h * x * x) * t * (b0 + t * (b1 + t * (b2 + t * (b3 + t * b4))))"
        t = self.evaluate(tail, x=x, t=t, h=f32(-0.5), **named)
        return self.evaluate("where(x > 0, 1 - t, t)", x=x, t=t)

    def _black_scholes(self, s: Array, k: Array, t: Array) -> tuple[Array, Array]:
        given = {"s": s, "k": k, "t": t, "r": f32(RATE), "v": f32(VOLATILITY)}
        d1 = self.evaluate("(log(s / k) + (r + v * v / 2) * t) / (v * sqrt(t))", **given)
        d2 = self.evaluate("d1 - v * sqrt(t)", d1=d1, **given)
        n1, n2 = self._normal_cdf(d1), self._normal_cdf(d2)
        call = self.evaluate("s * n1 - k * exp(-r * t) * n2", n1=n1, n2=n2, **given)
        return call, self.evaluate("call - s + k * exp(-r * t)", call=call, **given)

    def _softmax(self, x: Array) -> Array:
        powers = self.evaluate("exp(x - top)", x=x, top=x.max(-1, keepdims=True))
        return self.evaluate("e / total", e=powers, total=powers.sum(-1, keepdims=True))

    def _stats(self, x: Array) -> tuple[Array, ...]:
        mean = x.mean()
        return mean, self.evaluate("(x - m) ** 2", x=x, m=mean).mean(), x.min(), x.max()


def _black_scholes(price: Array, strike: Array, years: Array) -> tuple[Array, Array]:
    call, put = np.empty_like(price), np.empty_like(price)
    for i in numba.prange(price.size):
        spread = f32(VOLATILITY) * math.sqrt(years[i])
        d1 = (math.log(price[i] / strike[i]) + f32(RATE + VOLATILITY**2 / 2) * years[i]) / spread
        discounted = strike[i] * math.exp(f32(-RATE) * years[i])
        gain = price[i] * (f32(1) + math.erf(d1 * f32(SQRT_HALF)))
        cost = discounted * (f32(1) + math.erf((d1 - spread) * f32(SQRT_HALF)))
        call[i] = f32(0.5) * (gain - cost)
        put[i] = call[i] - price[i] + discounted
    return call, put


def _softmax(x: Array) -> Array:
    out = np.empty_like(x)
    for i in numba.prange(x.shape[0]):
        top, total = x[i, 0], f32(0)
        for j in range(x.shape[1]):
            top = max(top, x[i, j])
        for j in range(x.shape[1]):
            out[i, j] = math.exp(x[i, j] - top)
            total += out[i, j]
        for j in range(x.shape[1]):
            out[i, j] /= total
    return out


def _stats(x: Array) -> tuple[Any, ...]:
    return x.mean(), x.var(), x.min(), x.max()


class Parallel(OnCpu):
    """With fastmath, without which it does not vectorise a reduction."""

    def __init__(self, _device: str) -> None:
        self.version = numba.__version__
        jit = numba.njit(parallel=True, fastmath=True)
        self.functions: dict[str, Function] = {
            "add": jit(lambda a, b: a + b),
            "sum": jit(lambda x: x.sum()),
            "black_scholes": jit(_black_scholes),
            "softmax": jit(_softmax),
            "stats": jit(_stats),
        }

    def function(self, workload: Workload) -> Function:
        return self.functions[workload.operation]
