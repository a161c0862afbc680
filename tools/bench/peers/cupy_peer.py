"""CuPy, with ElementwiseKernel for the formulas that would otherwise take many passes."""

from typing import Any

import cupy
import cupyx.scipy.special

from peers.job_formulas import job_formulas
from peers.peer import RATE, SQRT_HALF, VOLATILITY, Array, Function, Peer, formulas
from workloads import Workload

GELU = f"""
    const float wide = x;
    y = T(0.5f * wide * (1 + erff(wide * {SQRT_HALF}f)));
"""
BLACK_SCHOLES = f"""
    const T rate = {RATE}, volatility = {VOLATILITY}, sqrt_half = {SQRT_HALF};
    const T spread = volatility * sqrt(years);
    const T d1 = (log(price / strike) + (rate + volatility * volatility / 2) * years) / spread;
    const T discounted = strike * exp(-rate * years);
    const T value = (price * (1 + erf(d1 * sqrt_half))
                     - discounted * (1 + erf((d1 - spread) * sqrt_half))) / 2;
    call = value;
    put = value - price + discounted;
"""


class Cupy(Peer):
    def __init__(self, _device: str) -> None:
        self.version = cupy.__version__
        self.kernels: dict[str, Function] = {
            "gelu": cupy.ElementwiseKernel("T x", "T y", GELU, "gelu"),
            "black_scholes": cupy.ElementwiseKernel(
                "T price, T strike, T years", "T call, T put", BLACK_SCHOLES, "black_scholes"
            ),
        }
        self.wait(None)

    def function(self, workload: Workload) -> Function | None:
        if workload.operation == "drawdown":
            return None  # It has no running maximum.
        erf = cupyx.scipy.special.erf
        jobs = job_formulas(cupy, erf, cupy.ndarray.astype, cupy.maximum.accumulate, cupy.float32)
        chosen = formulas(cupy, erf, workload.axis) | jobs | self.kernels
        return chosen[workload.operation]

    def host_add(self, workload: Workload) -> Function:
        if workload.allocates:
            return lambda a, b: (cupy.asarray(a) + cupy.asarray(b)).get()
        # asarray copies into pinned memory while the last upload runs; get fills `out` directly.
        return lambda a, b, out: (cupy.asarray(a) + cupy.asarray(b)).get(out=out)

    def repeated(self, pattern: Array, shape: list[int]) -> Array:
        return cupy.resize(cupy.asarray(pattern), tuple(shape))

    def wait(self, result: Any) -> None:
        cupy.cuda.runtime.deviceSynchronize()

    def release_memory(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()
