#!/usr/bin/env python3
"""Prints each math function's worst error against MPFR, in ULP, on the CPU and on any GPU.

It needs the vecc package and gmpy2. The arguments are special values, random bit patterns, and
uniform numbers at several scales. A wrong NaN, infinity or sign of zero counts as infinite.
"""

import argparse
import itertools
import math
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import gmpy2
import numpy as np
import vecc
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

UNARY = (
    "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan "
    "sinh cosh tanh asinh acosh atanh erf erfc"
)
REFERENCES: dict[str, Callable[..., Any]] = {
    **{f"{name}(x)": getattr(gmpy2, name) for name in UNARY.split()},
    "lgamma(x)": lambda x: gmpy2.lgamma(x)[0],
    "tgamma(x)": gmpy2.gamma,
    "rsqrt(x)": lambda x: 1 / gmpy2.sqrt(x),
    **{f"{name}(x, y)": getattr(gmpy2, name) for name in ("atan2", "hypot", "fmod")},
    "x ** y": lambda x, y: x**y,
}
TYPES = {"f32": np.float32, "f64": np.float64}


def arguments(dtype: Any, count: int) -> Floats:
    """A row for x, and one for y."""
    limits, random = np.finfo(dtype), np.random.default_rng(0)
    special = [0, 0.5, 1, 2, 3, np.inf, np.nan, limits.smallest_subnormal, limits.tiny, limits.max]
    pairs = np.array(list(itertools.product([*special, *np.negative(special)], repeat=2)), dtype)
    bits = np.frombuffer(random.bytes(count // 4 * 2 * limits.bits // 8), dtype).reshape(2, -1)
    scales = random.choice([1, 4, 30, 120, 750], count - count // 4)
    uniform = (random.uniform(-1, 1, (2, scales.size)) * scales).astype(dtype)
    return np.concatenate([pairs.T, bits, uniform], 1)


def exact_values(call: str, values: Floats) -> Floats:
    gmpy2.get_context().precision = 64  # That of long double, which then holds each exactly.
    rows = values[: 2 if "y" in call.partition("(")[2] or "**" in call else 1].T.tolist()
    results = [REFERENCES[call](*map(gmpy2.mpfr, row)) for row in rows]
    with np.errstate(all="ignore"):
        parts = [gmpy2.frexp(each) for each in results]
        high = np.array([float(fraction) for _, fraction in parts], np.longdouble)
        low = np.array([float(fraction - float(fraction)) for _, fraction in parts], np.longdouble)
        exponents = np.clip([exponent for exponent, _ in parts], -9999, 9999)
        exact: Floats = np.ldexp(
            np.where(np.isfinite(low) & (low != 0), high + low, high), exponents
        )
    return exact


def errors(got: Floats, exact: Floats) -> Floats:
    limits = np.finfo(got.dtype)
    with np.errstate(all="ignore"):
        rounded = exact.astype(got.dtype)
        exponent = np.frexp(np.maximum(np.abs(exact), limits.tiny))[1]
        error = np.abs(got - exact) / np.ldexp(np.longdouble(limits.eps), exponent - 1)
    error[np.isinf(rounded) & (got == rounded) | np.isnan(got) & np.isnan(exact)] = 0
    error[np.isnan(error) | (exact == 0) & (np.signbit(got) != np.signbit(exact))] = math.inf
    result: Floats = error
    return result


def row_of(call: str, count: int) -> str:
    function = vecc.compile(f"fn f<T: f32 | f64>(x: T, y: T) -> T = {call};").f
    cells, places = [], []
    for name, dtype in TYPES.items():
        values = arguments(dtype, count)
        exact = exact_values(call, values)
        for device in vecc.devices()[-2:]:
            error = errors(function(*values, device=device), exact)
            cells.append(f"{float(error.max()):.1f}")
            if error.max() > 10:
                places.append(f"{name} on {device} at {values[:, error.argmax()]}")
    return f"| `{call}` | {' | '.join(cells)} | {'; '.join(places)}".rstrip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000, help="random arguments for each")
    count = parser.parse_args().count
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(row_of, REFERENCES, itertools.repeat(count)))
    columns = [f"{name}, {device}" for name in TYPES for device in vecc.devices()[-2:]]
    print(f"| Function | {' | '.join(columns)} |", "|---" + "|--:" * len(columns) + "|", sep="\n")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
