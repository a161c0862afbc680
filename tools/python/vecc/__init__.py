"""Elementwise functions, reductions and scans, compiled for the GPU or the CPU.

>>> k = vecc.compile("fn twice(x: f32) -> f32 = 2 * x;")
>>> k.twice([1, 2, 3])
array([2., 4., 6.], dtype=float32)
"""

from . import _array, _native
from ._calls import to_device
from ._module import Function, Module, compile, load
from ._native import (
    Array,
    CompileError,
    Error,
    devices,
    set_launch_budget,
    set_memory_limit,
    synchronize,
)

__version__ = _native.version
__all__ = [
    "Array",
    "CompileError",
    "Error",
    "Function",
    "Module",
    "compile",
    "devices",
    "load",
    "set_launch_budget",
    "set_memory_limit",
    "synchronize",
    "to_device",
]

_array.add_protocols(to_device)
Array.__module__ = Error.__module__ = CompileError.__module__ = __name__
