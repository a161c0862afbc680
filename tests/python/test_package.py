"""Modules, functions, vecc.Array, and how the package behaves in a process."""

import ctypes
import inspect
import pickle
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import vecc
from numpy.testing import assert_array_equal


def test_functions_describe_themselves(k):
    assert k.add.__name__ == "add"
    assert k.add.__doc__ == "add<T: number>(a: T, b: T) -> T\n\nThe sum of two numbers."
    assert list(inspect.signature(k.add).parameters)[:3] == ["a", "b", "axis"]
    assert "softmax" in dir(k)
    with pytest.raises(AttributeError, match="the module has add, total"):
        k.sum  # noqa: B018


def test_arguments_go_by_name(k):
    assert k.scaled(axis=1, lambda_=2, x=[1, 2]) == 7
    assert k.scaled(vecc.to_device([1.0, 2]), 2, axis=1).item() == 7
    with pytest.raises(TypeError, match=r"add<T: number>.*missing.*'b'"):
        k.add(1)
    with pytest.raises(TypeError, match="axes"):
        k.total([1.0], axes=0)


def test_errors_carry_the_diagnostic(k, device):
    with pytest.raises(vecc.CompileError, match=r"bad.vec:1:23: error: .*\n.*\n.*\^"):
        vecc.compile("fn f(x: f32) -> f32 = y;", "bad.vec")
    with pytest.raises(vecc.Error, match=r"tests.vec:\d+:\d+: in 'look_up': index 7"):
        k.look_up([7], [1, 2], device=device)


def test_files_load_and_functions_pickle(tmp_path):
    path = tmp_path / "é.vec"
    path.write_bytes(b"\xef\xbb\xbffn twice(x: i32) -> i32 = 2 * x;\r\n")
    pickled = pickle.dumps(vecc.load(path).twice)
    path.unlink()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(21))"
    assert subprocess.check_output([sys.executable, "-c", script], input=pickled) == b"42\n"
    with pytest.raises(vecc.Error, match=r"é\.vec"):
        vecc.load(path)


def test_arrays_stay_on_their_device(k, device):
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    resident = vecc.to_device(x.T, device)
    doubled = k.add(resident, resident, device=device)
    assert (doubled.device, doubled.shape, doubled.dtype) == (resident.device, (3, 2), np.float32)
    assert k.add(doubled, x.T, out=doubled, device=device) is doubled
    assert_array_equal(doubled, 3 * x.T)
    assert_array_equal(np.from_dlpack(doubled, device="cpu"), 3 * x.T)
    assert_array_equal(pickle.loads(pickle.dumps(doubled)), 3 * x.T)
    assert float(k.total(resident, axis=None)) == 15


def test_host_arrays_stream_under_a_memory_limit(k, gpu):
    x = np.ones(1 << 25)
    vecc.set_memory_limit(128 << 20)
    try:
        assert k.total(x) == x.size
        with pytest.raises(vecc.Error, match="out of device memory"):
            vecc.to_device(x)
    finally:
        vecc.set_memory_limit(0)


def test_exported_memory_outlives_its_array():
    exported = np.from_dlpack(vecc.to_device(np.arange(1 << 20), "cpu"))
    others = [vecc.to_device(np.zeros(1 << 20), "cpu") for _ in range(3)]
    assert exported[-1] == (1 << 20) - 1
    assert not hasattr(others[0], "__cuda_array_interface__")


def test_any_dlpack_producer_goes_in_without_a_copy(k):
    class Foreign:
        def __init__(self, array):
            self.__dlpack__ = array.__dlpack__
            self.__dlpack_device__ = array.__dlpack_device__

    x = np.arange(4.0)
    k.add(Foreign(x[::-1]), 1, out=Foreign(x))
    assert_array_equal(x, [4, 3, 2, 1])
    x.flags.writeable = False
    with pytest.raises(vecc.Error, match="read-only"):
        k.add(1.0, x, out=Foreign(x))


def test_a_wrapped_negative_stride_is_the_reversed_view(k):
    class Wrapping:
        """Divides its stride in bytes as an unsigned number."""

        def __dlpack_device__(self):
            return x.__dlpack_device__()

        def __dlpack__(self, stream):
            capsule = x[::-1].__dlpack__()
            pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            strides = ctypes.POINTER(ctypes.c_int64).from_address(tensor + 32)
            assert strides[0] == -1
            strides[0] = 2**62 - 1
            return capsule

    x = np.arange(5, dtype=np.float32)
    assert_array_equal(k.add(Wrapping(), 0), x[::-1])


def test_importing_loads_no_driver_and_no_other_library():
    script = """
import sys, vecc
vecc.compile("fn f(x: f32) -> f32 = x;")
print("libcuda" in open("/proc/self/maps").read(), {"torch", "dask", "jax"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False set()\n"


def test_python_exits_cleanly_during_a_daemon_threads_call():
    script = """
import threading, time, vecc
f = vecc.compile("fn f(x: f32) -> f32 = x + 1;").f
x = f([0] * 1000, device="cpu")
def work():
    while True: f(x, device="cpu"), f([0], device="cpu")
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_other_threads_run_during_a_call_and_ctrl_c_ends_it(k, device):
    starts = np.full(1 << 26, 0.3, np.float32)
    k.orbit(starts, 1, device=device)
    main = threading.main_thread().ident
    threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGINT)).start()
    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        k.orbit(starts, 6_000_000, device=device)
    # To its end, the call takes an H100 over half a minute.
    assert time.monotonic() - began < 20
