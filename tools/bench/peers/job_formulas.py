"""The jobs of jobs.py as whole-array expressions. With NumPy they are the tests' reference."""

import math
from typing import Any

from peers.peer import EPSILON, RATE, SQRT_HALF, Array, Function

WINDOW = 20


def job_formulas(
    xp: Any, erf: Function, cast: Function, running_max: Function, real: Any
) -> dict[str, Function]:
    """`cast` takes an array and a type of `xp`. Narrow floats compute in the type `real`."""

    def implied_volatility(quote: Array, strike: Array, years: Array) -> Array:
        discounted = strike * xp.exp(-RATE * years)
        moneyness = xp.log(discounted)
        spread: Array = 0.5
        for _ in range(6):
            d1 = 0.5 * spread - moneyness / spread
            call = 0.5 * (
                1 + erf(d1 * SQRT_HALF) - discounted * (1 + erf((d1 - spread) * SQRT_HALF))
            )
            spread = spread - (call - quote) * math.sqrt(2 * math.pi) * xp.exp(0.5 * d1 * d1)
        return spread / xp.sqrt(years)

    def haversine(lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
        radians = math.pi / 180
        north = xp.sin(0.5 * radians * (lat2 - lat1))
        east = xp.sin(0.5 * radians * (lon2 - lon1))
        squared = north * north + xp.cos(radians * lat1) * xp.cos(radians * lat2) * east * east
        return 12742 * xp.arcsin(xp.sqrt(squared))

    def adam(weight: Array, first: Array, second: Array, gradient: Array) -> tuple[Array, ...]:
        # In place, in the libraries whose arrays can change.
        first *= 0.9
        first += 0.1 * gradient
        second *= 0.999
        second += 0.001 * gradient * gradient
        weight -= 0.001 * first / (xp.sqrt(second) + 1e-8)
        return weight, first, second

    def rms_norm(x: Array, gain: Array) -> Array:
        wide = cast(x, real)
        scale = 1 / xp.sqrt((wide * wide).mean(-1, keepdims=True) + EPSILON)
        return cast(wide * scale * cast(gain, real), x.dtype)

    def cross_entropy(logits: Array, labels: Array) -> Array:
        top = xp.amax(logits, -1)
        chosen = logits[xp.arange(len(labels)), labels]
        return top + xp.log(xp.exp(logits - top[:, None]).sum(-1)) - chosen

    def quantise(x: Array) -> tuple[Array, Array]:
        top = cast(xp.amax(xp.abs(x), -1), real)
        return cast(xp.round(cast(x, real) * (127 / top)[:, None]), xp.int8), top / 127

    def interpolate(x: Array, table: Array) -> Array:
        place = xp.clip(x, 0, 1) * (len(table) - 1)
        i = xp.clip(cast(place, xp.int32), 0, len(table) - 2)
        return table[i] + (place - cast(i, real)) * (table[i + 1] - table[i])

    def sobel(m: Array) -> Array:
        columns = m[:-2] + 2 * m[1:-1] + m[2:]
        rows = m[:, :-2] + 2 * m[:, 1:-1] + m[:, 2:]
        across, down = columns[:, 2:] - columns[:, :-2], rows[2:] - rows[:-2]
        return xp.sqrt(across * across + down * down)

    def nan_stats(x: Array) -> tuple[Array, Array]:
        centre = xp.nanmean(x, -1)
        return centre, xp.sqrt(xp.nanmean((x - centre[:, None]) ** 2, -1))

    def grey(rgb: Array) -> Array:
        wide = cast(rgb, xp.int32)
        return cast((77 * wide[:, 0] + 150 * wide[:, 1] + 29 * wide[:, 2]) >> 8, xp.uint8)

    def gravity(p: Array, others: Array, mass: Array) -> Array:
        gap = others[None, :, :] - p[:, None, :]
        closeness = ((gap * gap).sum(-1) + 0.01) ** -0.5
        return (gap * (mass * closeness**3)[:, :, None]).sum(1)

    def cosine(a: Array, query: Array) -> Array:
        a, query = cast(a, real), cast(query, real)
        return (a * query).sum(-1) / xp.sqrt((a * a).sum(-1) * (query * query).sum())

    def moving_average(x: Array) -> Array:
        return sum(x[j : len(x) - WINDOW + 1 + j] for j in range(WINDOW)) / WINDOW

    def drawdown(price: Array) -> Array:
        return xp.amax(1 - price / running_max(price), -1)

    def mismatches(read: Array, reference: Array) -> Array:
        return (read != reference).sum(-1)

    jobs: list[Function] = [
        implied_volatility,
        haversine,
        adam,
        rms_norm,
        cross_entropy,
        quantise,
        interpolate,
    ]
    jobs += [sobel, nan_stats, grey, gravity, cosine, moving_average, drawdown, mismatches]
    return {job.__name__: job for job in jobs}
