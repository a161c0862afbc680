from pathlib import Path

import numpy as np
import pytest
import vecc
from hypothesis import settings

# numba-cuda 0.30 needs this name, which NumPy 2.5 dropped.
vars(np).setdefault("row_stack", np.vstack)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

SOURCE = """
# The sum of two numbers.
fn add<T: number>(a: T, b: T) -> T = a + b;
fn total<T: float>(x: T[n]) -> T = sum(x);
fn peak(x: f64[n]) -> i64 = argmax(x);
fn stats(x: f64[n]) -> (f64, f64, f64, f64) = (mean(x), var(x), min(x), max(x));
fn softmax<T: float>(x: T[n]) -> T[n] { let e = exp(x - max(x)); e / sum(e) }
fn running(x: i64[n]) -> i64[n] = cumsum(x);
fn look_up(at: i64, table: f64[n]) -> f64 = table[at];
fn scaled(x: f64[n], lambda: f64, axis: f64) -> f64 = sum(x) * lambda + axis;
fn _then(f: (i64, i64), g: (i64, i64)) -> (i64, i64) = (f.0 * g.0, f.1 * g.0 + g.1);
fn digest(x: i64[n]) -> i64 = reduce(_then, (1, 0), [(i64(31), x[i]) for i in 0..n]).1;
fn ramped(x: i64[n], w: i64[n], by: i64) -> (i64[n], i64) =
    ([x[i] * w[i] + by * i + n - max(x) for i in 0..n], sum(w));
fn nearest(p: f64[d], centres: f64[k, d]) -> i64 = argmin(sum((p - centres[j]) ** 2) for j in 0..k);
fn shares(m: f64[n, d]) -> f64[d] { let s = sum(m); s / sum(s) }
fn covariance(m: f64[n, d]) -> f64[d, d] {
    let centre = mean(m);
    let c = [m[k] - centre for k in 0..n];
    [[mean(c[k, i] * c[k, j] for k in 0..n) for j in 0..d] for i in 0..d]
}
fn counts(labels: i64[n], bins: i64) -> i64[bins] = [sum(labels == b) for b in 0..bins];
fn histogram(x: f64[n], edges: f64[m]) -> i64[m - 1] =
    [sum(x >= edges[j] and x < edges[j + 1]) for j in 0..m - 1];
fn orbit(start: f32, steps: i64) -> f32 {
    let mut x: f32 = start;
    for i in 0..steps { x = 3.9 * x * (1 - x); }
    x
}
"""


@pytest.fixture(scope="session")
def k():
    return vecc.compile(SOURCE, "tests.vec")


@pytest.fixture(scope="session")
def command():
    return Path(vecc.__file__).parents[4] / "bin" / "vecc"


@pytest.fixture(scope="session")
def gpu():
    if vecc.devices() == ["cpu"]:
        pytest.skip("there is no GPU")


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param
