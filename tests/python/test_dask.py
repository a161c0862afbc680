"""Dask arrays, against the same calls on whole NumPy arrays and against NumPy itself."""

import numpy as np
import pytest
import vecc
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal

da = pytest.importorskip("dask.array")
dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

RANDOM = np.random.default_rng(1)


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


@given(st.data(), hnp.array_shapes(max_dims=3, max_side=9), st.booleans())
def test_any_chunks_and_axes(k, data, shape, keepdims):
    x = np.random.default_rng(2).normal(size=shape)
    chunked = da.from_array(x, [data.draw(st.integers(1, length)) for length in shape])
    axis = data.draw(st.none() | hnp.valid_tuple_axes(x.ndim, min_size=1))
    results = [*k.stats(chunked, axis=axis, keepdims=keepdims), k.softmax(chunked, axis=axis)]
    wanted = [f(x, axis=axis, keepdims=keepdims) for f in (np.mean, np.var, np.min, np.max)]
    for lazy, got, want in zip(
        results, dask.compute(*results), [*wanted, softmax(x, axis)], strict=True
    ):
        assert (lazy.shape, lazy.dtype) == (want.shape, want.dtype)
        assert_allclose(got, want, atol=1e-12)


def test_chunks_merge_in_order_and_know_their_place(k):
    x = RANDOM.integers(-9, 9, (3, 200))
    w = RANDOM.integers(-9, 9, 200)
    chunked = da.from_array(x, (2, 7))
    digests = np.zeros(3, np.int64)
    for column in x.T:
        digests = digests * 31 + column
    assert_array_equal(k.digest(chunked), digests)
    assert_array_equal(k.peak(chunked.astype(float)), x.argmax(1))
    ramped, weight = k.ramped(chunked, da.from_array(w, 50), [1, 2, 3])
    by = np.array([[1], [2], [3]])
    assert_array_equal(ramped, x * w + by * np.arange(200) + 200 - x.max(1, keepdims=True))
    assert_array_equal(weight, [w.sum()] * 3)


@pytest.fixture
def lengths(monkeypatch):
    """Of the longest axis of each argument that a task is given."""
    seen = []
    call = vecc._calls.call

    def watched(function, arguments, **options):
        seen.extend(max(np.shape(argument), default=0) for argument in arguments)
        return call(function, arguments, **options)

    monkeypatch.setattr(vecc._calls, "call", watched)
    return seen


def test_nothing_runs_early_and_no_row_is_gathered(k, lengths):
    result = k.softmax(da.zeros(10_000, chunks=500))
    assert lengths == []
    assert_allclose(result, 1e-4)
    assert max(lengths) == 500


def test_reductions_into_arrays_gather_no_row_either(k, lengths):
    m, labels = RANDOM.uniform(size=(2, 900, 5)), RANDOM.integers(0, 7, 900)
    chunked = da.from_array(m, (1, 100, 5))
    assert_allclose(k.shares(chunked), m.sum(1) / m.sum((1, 2))[:, None])
    assert_allclose(k.covariance(chunked), [np.cov(each.T, bias=True) for each in m])
    assert_array_equal(k.counts(da.from_array(labels, 100), 7), np.bincount(labels))
    x, edges = m[0, :, 0], [0, 0.1, 0.5, 1]
    assert_array_equal(k.histogram(da.from_array(x, 100), edges), np.histogram(x, edges)[0])
    assert max(lengths) == 100


def test_empty_chunks_and_arrays(k):
    x = da.arange(1.0, 7, chunks=2)
    last = x[x > 5].compute_chunk_sizes()
    assert_array_equal(k.add(last, memoryview(np.zeros(1))), [6])
    assert k.total(da.ones((3, 4), chunks=((1, 2, 0), (0, 4))), axis=None).compute() == 12
    assert k.total(da.ones((4, 0), chunks=2), axis=None).compute() == 0
    assert k.softmax(da.ones((4, 0), chunks=2), axis=0).compute().shape == (4, 0)


def test_functions_that_need_whole_rows_get_them(k):
    x = RANDOM.integers(-9, 9, (4, 30))
    assert_array_equal(k.running(da.from_array(x, (2, 7))), x.cumsum(1))
    table = da.arange(10.0, chunks=3)
    assert_array_equal(k.look_up(da.from_array(np.array([9, 0, 4]), 2), table), [9, 0, 4])
    with pytest.raises(vecc.Error, match="index 10"):
        k.look_up(10, table).compute()


def test_a_matrix_may_be_chunked_along_its_reduced_axis(k):
    points, centres = RANDOM.normal(size=(20, 3)), RANDOM.normal(size=(50, 3))
    got = k.nearest(da.from_array(points, (6, 2)), da.from_array(centres, (8, 3)))
    assert_array_equal(got, ((points[:, None] - centres) ** 2).sum(2).argmin(1))


def test_what_cannot_be_lazy_is_refused(k):
    x = da.ones(4, chunks=2)
    with pytest.raises(TypeError, match="cannot take out"):
        k.add(x, x, out=np.ones(4))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        k.total(x[x > 0])
    with pytest.raises(vecc.Error, match="do not broadcast"):
        k.add(x, da.ones(3))


def test_worker_processes(k):
    x = RANDOM.normal(size=(6, 5000))
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, dashboard_address=None
        ) as cluster,
        distributed.Client(cluster),
    ):
        chunked = da.from_array(x, (3, 400))
        got, (_, variance, _, _) = dask.compute(k.softmax(chunked), k.stats(chunked, axis=None))
    assert_allclose(got, softmax(x, 1))
    assert_allclose(variance, x.var())
