"""Host arrays of any shape, layout and type, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
import vecc
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal

TYPES = ["i1", "i2", "i4", "i8", "u1", "u4", "u8", "f2", "f4", "f8"]


@st.composite
def strided(draw, shape, dtype):
    """Random values, with axes that may be permuted, reversed or stepped."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 2, -1])) for _ in shape]
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    block = np.asarray(random.uniform(0, 60, [shape[a] * abs(steps[a]) for a in order]), dtype)
    return block.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]


@given(
    st.data(), hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0), st.sampled_from(TYPES)
)
def test_add_broadcasts(k, device, data, shapes, dtype):
    a, b = (data.draw(strided(shape, dtype)) for shape in shapes.input_shapes)
    assert_array_equal(k.add(a, b, device=device), a + b, strict=True)


@given(st.data(), hnp.array_shapes(max_dims=3, max_side=40), st.booleans())
def test_reductions_take_any_axes(k, device, data, shape, keepdims):
    x = data.draw(strided(shape, "f8"))
    axis = data.draw(st.none() | hnp.valid_tuple_axes(x.ndim, min_size=1) | st.integers(-x.ndim, 0))
    got = k.stats(x, axis=axis, keepdims=keepdims, device=device)
    for result, reference in zip(got, (np.mean, np.var, np.min, np.max), strict=True):
        assert_allclose(result, reference(x, axis=axis, keepdims=keepdims), atol=1e-11, strict=True)


@given(st.data(), hnp.array_shapes(min_side=0, max_dims=3, max_side=40))
def test_scans_fill_outputs_of_any_layout(k, device, data, shape):
    x, out = (data.draw(strided(shape, "i8")) for _ in range(2))
    axis = data.draw(st.integers(0, x.ndim - 1))
    assert k.running(x, axis=axis, out=out, device=device) is out
    assert_array_equal(out, np.cumsum(x, axis))


def test_numbers_and_lists_take_their_parameters_types(k):
    x = np.ones(2, np.float32)
    assert_array_equal(k.add(x, 0.1), x + np.float32(0.1), strict=True)
    assert_array_equal(k.add(x, [[1], [np.int8(2)]]), np.float32([[2, 2], [3, 3]]), strict=True)
    assert repr(k.add(2, np.int16(3))) == "np.int64(5)"
    assert k.add(np.uint64([1]), 2**64 - 2) == 2**64 - 1
    with pytest.raises(ValueError, match="differ in length"):
        k.total([[1, 2], [3]])


def test_arrays_as_files_hold_them(k, tmp_path):
    values = np.arange(10.0)
    np.save(tmp_path / "x.npy", values)
    packed = np.zeros(10, "u1,f8")
    packed["f1"] = values
    shifted = np.frombuffer(b"0" + values.tobytes(), offset=1)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    for x in (mapped, values.astype(">f8"), packed["f1"], shifted):
        assert k.total(x) == 45


def test_results_are_writable_and_may_go_to_several_outputs(k):
    x = np.arange(6.0).reshape(2, 3)
    assert k.add(x, 1).flags.writeable
    assert repr(k.total(x, axis=None)) == "np.float64(15.0)"
    out = tuple(np.full(2, np.nan) for _ in range(4))
    assert all(got is given for got, given in zip(k.stats(x, out=out), out, strict=True))
    assert_array_equal(out[3], [2, 5])


def test_bf16(k):
    x = np.array([1, 2.5], ml_dtypes.bfloat16)
    assert_array_equal(k.add(x, x), x + x, strict=True)


def test_offsets(k, device):
    x = np.arange(6.0)
    assert_array_equal(k.total(x, offsets=[0, 2, 2, 6], device=device), [1, 0, 14])
    with pytest.raises(vecc.Error, match=r"offsets\[2\] is less"):
        k.total(x, offsets=np.int32([0, 3, 2]), device=device)


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (np.ma.masked_less([1.0, 2], 2), TypeError, "mask"),
        (np.ones(2, complex), TypeError, "complex"),
        (list(np.ma.masked_less([1.0, 2], 2)), TypeError, "not numpy.ma"),
        ([np.timedelta64(1, "ns")], TypeError, "timedelta64"),
        ("text", TypeError, "not str"),
        (np.ones(2, np.int64), vecc.Error, "cannot call 'total'"),
    ],
)
def test_what_would_be_misread_is_refused(k, x, error, message):
    with pytest.raises(error, match=message):
        k.total(x)


@pytest.mark.filterwarnings("ignore:nanobind")
def test_an_array_without_contents_is_refused(k):
    with pytest.raises(TypeError):
        k.total(vecc.Array.__new__(vecc.Array))


def test_outputs_must_be_writable_arrays(k):
    x = np.ones(2)
    with pytest.raises(vecc.Error, match="read-only"):
        k.add(x, x, out=np.broadcast_to(x, 2))
    with pytest.raises(ValueError, match="byte order"):
        k.add(x, x, out=x.astype(">f8"))
    with pytest.raises(TypeError, match="cannot be an output"):
        k.add(x, x, out=[[0, 0]])
