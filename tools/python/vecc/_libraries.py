"""What vecc must know of each library whose arrays it takes. It imports none of them first."""

import sys
from typing import Any

import numpy as np

from . import _native
from ._array import LEGACY_STREAM
from ._native import Array
from ._types import numpy_name, to_dtype, to_type_name

_DLPACK_GPU_DEVICES = (2, 13)
_MASKED = "vecc would ignore the mask of a masked array; fill in its values first"


def is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def note_write(array: object) -> None:
    """Lets autograd notice if it had saved the old values."""
    if is_instance(array, "torch", "Tensor"):
        sys.modules["torch"].autograd.graph.increment_version(array)


def _view(interface: dict[str, Any], dtype: np.dtype[Any], on_gpu: bool, owner: object) -> Array:
    strides = interface.get("strides")
    if strides is not None:
        if any(stride % dtype.itemsize for stride in strides):
            raise ValueError(f"the strides {strides} are not whole elements of {dtype}")
        strides = [stride // dtype.itemsize for stride in strides]
    address, read_only = interface["data"]
    return _native.view(
        address or 0, to_type_name(dtype), interface["shape"], strides, read_only, on_gpu, owner
    )


class Library:
    """Any library with DLPack."""

    #: Whether it orders the reuse of its memory on a current stream, and makes results itself.
    has_streams = False

    def is_on_gpu(self, array: Any) -> bool:
        return array.__dlpack_device__()[0] in _DLPACK_GPU_DEVICES

    def current_stream(self, array: Any) -> int | None:
        return None

    def adopt(self, array: Any, stream: int | None, writes: bool) -> Array:
        """A view of the array, which is ready for work on the stream."""
        stream = (stream or LEGACY_STREAM) if self.is_on_gpu(array) else None
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # It predates versions.
            capsule = array.__dlpack__(stream=stream)
        return _native.from_capsule(capsule)

    def empty(self, type_name: str, shape: tuple[int, ...], device: str) -> Any:
        raise NotImplementedError

    def convert(self, result: Array, like: Any) -> Any:
        if hasattr(like, "__array_namespace__"):
            return like.__array_namespace__().from_dlpack(result)
        return np.asarray(result) if result.device == "cpu" else result


class Vecc(Library):
    def adopt(self, array: Array, stream: int | None, writes: bool) -> Array:
        return array

    def convert(self, result: Array, like: Any) -> Any:
        return result


class NumPy(Library):
    """And whatever else NumPy can make an array of."""

    def is_on_gpu(self, array: Any) -> bool:
        return False

    def adopt(self, array: Any, stream: int | None, writes: bool) -> Array:
        if is_instance(array, "numpy.ma", "MaskedArray"):
            raise TypeError(_MASKED)
        if writes and not isinstance(array, np.ndarray):
            raise TypeError(f"an object of type {type(array).__name__} cannot be an output")
        array = np.asarray(array)
        if not (array.dtype.isnative and array.flags.aligned):
            if writes:
                raise ValueError("an output must be aligned, and in the machine's byte order")
            array = np.array(array, array.dtype.newbyteorder("="))
        return _view(array.__array_interface__, array.dtype, False, array)

    def convert(self, result: Array, like: Any) -> Any:
        return np.asarray(result)


class Torch(Library):
    has_streams = True

    def is_on_gpu(self, array: Any) -> bool:
        return bool(array.is_cuda)

    def current_stream(self, array: Any) -> int:
        return int(sys.modules["torch"].cuda.current_stream(array.device).cuda_stream)

    def adopt(self, array: Any, stream: int | None, writes: bool) -> Array:
        torch = sys.modules["torch"]
        if is_instance(array, "torch.masked", "MaskedTensor"):
            raise TypeError(_MASKED)
        if array.requires_grad:
            raise TypeError(
                "vecc computes no gradients, but a tensor requires them; pass its .detach()"
            )
        if writes:
            if array.is_neg():
                raise ValueError("a lazily negated tensor cannot be an output")
            note_write(array)
        # A tensor can only be exported from its own device.
        with torch.cuda.device(array.device.index if array.is_cuda else -1):
            return super().adopt(array.resolve_neg(), stream, writes)

    def empty(self, type_name: str, shape: tuple[int, ...], device: str) -> Any:
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, numpy_name(type_name)), device=device)


class CuPy(Library):
    has_streams = True

    def current_stream(self, array: Any) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(array.device.id).ptr)

    def adopt(self, array: Any, stream: int | None, writes: bool) -> Array:
        with array.device:
            return super().adopt(array, stream, writes)

    def empty(self, type_name: str, shape: tuple[int, ...], device: str) -> Any:
        cupy = sys.modules["cupy"]
        with cupy.cuda.Device(int(device.removeprefix("cuda:"))):
            return cupy.empty(shape, to_dtype(type_name))


class Jax(Library):
    def is_on_gpu(self, array: Any) -> bool:
        if is_instance(array, "jax.core", "Tracer"):
            raise TypeError("vecc cannot be traced by jax.jit, jax.grad or jax.vmap")
        return super().is_on_gpu(array)

    def adopt(self, array: Any, stream: int | None, writes: bool) -> Array:
        if writes:
            raise TypeError("a JAX array never changes, so it cannot be an output")
        return super().adopt(array, stream, writes)

    def convert(self, result: Array, like: Any) -> Any:
        jax = sys.modules["jax"]
        with jax.enable_x64(True):  # Or it would cut 64-bit results down to 32.
            return jax.numpy.from_dlpack(result)


class CudaArrayInterface(Library):
    """Numba, PyCUDA and others that have no DLPack."""

    def is_on_gpu(self, array: Any) -> bool:
        return True

    def current_stream(self, array: Any) -> int | None:
        stream: int | None = array.__cuda_array_interface__.get("stream")
        return stream

    def adopt(self, array: Any, stream: int | None, writes: bool) -> Array:
        interface = array.__cuda_array_interface__
        if interface.get("mask") is not None:
            raise TypeError(_MASKED)
        if interface.get("stream") not in (None, stream):
            _native.synchronize_stream(interface["stream"])
        return _view(interface, np.dtype(interface["typestr"]), True, array)

    def convert(self, result: Array, like: Any) -> Any:
        if type(like).__module__.startswith("numba"):
            return sys.modules["numba.cuda"].as_cuda_array(result)
        return result


VECC, NUMPY = Vecc(), NumPy()
_NAMED = [("torch", "Tensor", Torch()), ("cupy", "ndarray", CuPy()), ("jax", "Array", Jax())]
_DLPACK, _CUDA_ARRAY_INTERFACE = Library(), CudaArrayInterface()


def library_of(value: object) -> Library | None:
    """None for a number, or a list or tuple of them."""
    if isinstance(value, Array):
        return VECC
    if isinstance(value, np.ndarray):
        return NUMPY
    if isinstance(value, int | float | list | tuple | np.generic):
        return None
    for module, name, library in _NAMED:
        if is_instance(value, module, name):
            return library
    if hasattr(value, "__cuda_array_interface__"):
        return _CUDA_ARRAY_INTERFACE
    if hasattr(value, "__dlpack__"):
        return _DLPACK
    if hasattr(value, "__array__") or isinstance(value, range | memoryview):
        return NUMPY
    raise TypeError(f"vecc takes arrays, numbers and lists of numbers, not {type(value).__name__}")
