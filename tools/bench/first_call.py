#!/usr/bin/env python3
"""Times the first call of a new add, with the context ready, in vecc, JAX and CuPy.

Each time is the median of fresh processes. A cold one has empty caches, the driver's included.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROCESSES = 3

TIMED = """
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
JAX = """
import time, jax, numpy
x = jax.device_put(numpy.ones(1000, "float32")).block_until_ready()
""" + TIMED.format("jax.jit(lambda a, b: a + b)(x, x).block_until_ready()")
CUPY = """
import time, cupy, numpy
x = cupy.asarray(numpy.ones(1000, "float32"))
x.device.synchronize()
""" + TIMED.format(
    'cupy.ElementwiseKernel("T a, T b", "T c", "c = a + b")(x, x); x.device.synchronize()'
)


def milliseconds(command: list[str], *, warm: bool) -> float:
    with tempfile.TemporaryDirectory() as root:

        def once(cache: int) -> float:
            names = ["VECC_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR"]
            caches = {name: f"{root}/{name}{cache}" for name in names}
            return float(subprocess.check_output(command, env=os.environ | caches)) * 1e3

        if warm:
            once(0)
        return statistics.median(once(0 if warm else run) for run in range(PROCESSES))


def main() -> None:
    # In a build directory or a bundle, this file is share/vecc/bench/first_call.py.
    vecc = str(Path(__file__).absolute().parents[3] / "bin" / "first_call_bench")
    for name, command, warm in [
        ("vecc, cold", [vecc], False),
        ("vecc, warm cache", [vecc], True),
        ("vecc, embedded cubin", [vecc, "embedded"], False),
        ("JAX, cold", [sys.executable, "-c", JAX], False),
        ("CuPy, cold", [sys.executable, "-c", CUPY], False),
    ]:
        print(f"{name:<22}{milliseconds(command, warm=warm):8.2f} ms", flush=True)


if __name__ == "__main__":
    main()
