"""PyTorch, CuPy, JAX and Numba, where they are installed."""

import numpy as np
import pytest
import vecc
from numpy.testing import assert_allclose, assert_array_equal

X = np.random.default_rng(3).normal(size=(40, 30)).astype(np.float32)
SLOW_STEPS = 300_000


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


def test_torch_in_and_out(k, torch, device):
    x = torch.from_numpy(X).to(device).T[::2]
    for got in (k.softmax(x, axis=0), k.softmax(x=x, axis=0, device=device)):
        torch.testing.assert_close(got, x.softmax(0))
    halves = x.bfloat16()
    torch.testing.assert_close(k.add(halves, halves), halves + halves, rtol=0, atol=0)
    torch.testing.assert_close(k.add(torch.complex(x, x).conj().imag, 0), -x)
    assert k.add(x, 1).resize_(5000).shape == (5000,)  # Only torch's own storage can grow.
    assert k.peak(x.double()).tolist() == x.argmax(1).tolist()
    assert k.total(x[:, :1], keepdims=True).shape == (15, 1)
    assert k.add(x[:0], 1).shape == (0, 40)
    offsets = torch.tensor([0, 7, 40], device=device)
    torch.testing.assert_close(
        k.total(x[0], offsets=offsets), torch.stack([x[0, :7].sum(), x[0, 7:].sum()])
    )


def test_torch_gradients_are_never_silently_wrong(k, torch, device):
    weights = torch.ones(3, device=device, requires_grad=True)
    with pytest.raises(TypeError, match="detach"):
        k.add(weights, 1)
    x = torch.ones(3, device=device)
    with pytest.raises(TypeError, match="mask"):
        k.add(torch.masked.masked_tensor(x, x > 0), 1)
    loss = (weights * x).sum()
    assert k.add(x, 1, out=x) is x
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_torch_work_follows_the_current_stream(k, torch, gpu):
    starts = torch.rand(1 << 20, device="cuda")
    want = k.orbit(starts, SLOW_STEPS) + 1
    torch.cuda.synchronize()
    for options in ({}, {"stream": None}):
        with torch.cuda.stream(torch.cuda.Stream()):
            late = torch.zeros_like(starts)
            torch.cuda._sleep(50_000_000)
            late.copy_(starts)
            assert torch.equal(k.orbit(late, SLOW_STEPS, **options) + 1, want)
            with pytest.raises(vecc.Error, match="index 5"):
                k.look_up(torch.tensor([5], device="cuda"), starts[:2].double(), **options)


def test_torch_captures_calls_in_a_graph(k, torch, gpu):
    x = torch.ones(100_000, dtype=torch.int64, device="cuda")
    k.running(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = k.running(x)
    for value in (2, 3):
        x.fill_(value)
        graph.replay()
        assert torch.equal(y, x.cumsum(0))


def test_a_chosen_stream_waits_for_the_arguments(k, torch, gpu):
    x, stream = torch.zeros(1000, device="cuda"), torch.cuda.Stream()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)
        x += 1
        total = k.total(x, stream=stream)
    stream.synchronize()
    assert total.item() == 1000


def test_cupy_in_and_out_on_its_stream(k, cupy):
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.asarray(X)[::-1, ::2]
        got = k.add(x, k.orbit(cupy.zeros_like(x), SLOW_STEPS))
        assert isinstance(got, cupy.ndarray)
        assert_array_equal(got.get(), X[::-1, ::2])


def test_libraries_mix(k, torch, cupy):
    got = k.add(cupy.asarray(X), torch.from_numpy(X).cuda())
    assert_array_equal(k.add(got, vecc.to_device(X)).get(), X + X + X)
    assert_array_equal(k.add(X, got).get(), X + X + X)


def test_other_libraries_read_a_vecc_array(k, torch, cupy):
    def late():
        return k.add(k.orbit(vecc.to_device(np.zeros_like(X)), SLOW_STEPS), vecc.to_device(X))

    with torch.cuda.stream(torch.cuda.Stream()):
        assert_array_equal(torch.from_dlpack(late()).cpu(), X)
    with cupy.cuda.Stream(non_blocking=True):
        assert_array_equal(cupy.asarray(late()).get(), X)
    resident = late()
    assert cupy.asarray(resident).data.ptr == torch.from_dlpack(resident).data_ptr()


def test_jax_in_and_out(k, device):
    jax = pytest.importorskip("jax")
    x = jax.device_put(X, jax.devices(device)[0])
    got = k.softmax(x * 2)
    assert got.devices() == x.devices()
    assert_allclose(got, jax.nn.softmax(x * 2), rtol=1e-5)
    assert k.add(x.astype("bfloat16"), 1).dtype == "bfloat16"
    large = jax.device_put(np.full(4, 2**30, np.int32), x.device)
    assert np.asarray(k.running(large))[-1] == 2**32
    with pytest.raises(TypeError, match="cannot be traced"):
        jax.grad(k.total)(x[0])
    with pytest.raises(TypeError, match="never changes"):
        k.add(x, 1, out=x)


def test_numba_in_and_out_beside_its_own_llvm(k, gpu):
    cuda = pytest.importorskip("numba.cuda")
    stream = cuda.stream()
    x = cuda.to_device(X, stream=stream)
    assert_array_equal(k.add(x[:, ::2], 1).copy_to_host(), X[:, ::2] + 1)
    assert pytest.importorskip("numba").njit(lambda a: a + 1)(1) == 2


def test_beside_triton(k, torch, gpu):
    pytest.importorskip("triton")
    x = torch.from_numpy(X).cuda()
    torch.testing.assert_close(torch.compile(lambda a: a + a)(x), k.add(x, x))


def test_dask_keeps_cupy_chunks(k, cupy):
    da = pytest.importorskip("dask.array")
    got = k.softmax(da.from_array(cupy.asarray(X), (16, 7), asarray=False)).compute()
    assert_allclose(got.get(), np.exp(X) / np.exp(X).sum(1, keepdims=True), rtol=1e-5)
