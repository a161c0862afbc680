"""The benchmark's jobs, against the formulas that its peers run."""

import math
import sys
from pathlib import Path

import numpy as np
import pytest
import vecc

BENCH = Path(vecc.__file__).parents[2] / "bench"
sys.path.append(str(BENCH))

from jobs import JOBS  # noqa: E402
from peers.job_formulas import job_formulas  # noqa: E402
from peers.peer import host_inputs  # noqa: E402

# Narrow results, and the cancelling sums of gravity and Newton's method.
TOLERANCES = {"rms_norm": 2**-7, "gravity": 1e-3, "implied_volatility": 1e-4}
FORMULAS = job_formulas(
    np,
    np.vectorize(math.erf),
    np.ndarray.astype,
    lambda x: np.maximum.accumulate(x, -1),
    np.float64,
)


def check(module, workload, device):
    inputs = host_inputs(workload)
    if workload.operation == "nan_stats":
        inputs[0][inputs[0] > 0.7] = np.nan
    wide = [each if each.dtype.kind in "iu" else each.astype(np.float64) for each in inputs]
    expected = FORMULAS[workload.operation](*wide)
    got = module[workload.operation](*inputs, device=device)
    if not isinstance(expected, tuple):
        got, expected = [got], [expected]
    tolerance = TOLERANCES.get(workload.operation, 2e-5)
    for ours, theirs in zip(got, expected, strict=True):
        # A code that is halfway between two may round to either.
        least = 1 if ours.dtype == np.int8 else tolerance
        np.testing.assert_allclose(ours.astype(float), theirs, rtol=tolerance, atol=least)


@pytest.fixture(scope="module")
def module():
    return vecc.load(BENCH / "workloads.vec")


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_on_demand(module, device, job):
    check(module, job.workload("small"), device)
    check(module, job.workload("middling").shortened(60_001), device)


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_ahead_of_time(gpu, job):
    built = BENCH.with_name("bench_module") / "workloads.ptx"
    if not built.exists():
        pytest.skip("the benchmarks are not built")
    check(vecc.load(built), job.workload("middling").shortened(60_001), "cuda")
