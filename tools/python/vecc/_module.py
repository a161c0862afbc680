"""Modules, and their functions as Python callables."""

import functools
import keyword
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _calls, _native
from ._libraries import Torch, is_instance, note_write

if TYPE_CHECKING:
    import inspect

_OPTIONS = {
    "axis": ...,
    "keepdims": False,
    "out": None,
    "offsets": None,
    "device": None,
    "stream": None,
}


def _python_name(name: str) -> str:
    name = name.replace(".", "_")  # A field of a tuple.
    return name + "_" if keyword.iskeyword(name) else name


class Function(_native.Function):
    """A public function of a module. Its own docstring is its declaration and comment."""

    _note_write = staticmethod(note_write)
    _new_tensor = Torch().empty

    def __init__(self, native: _native.Function, module: "Module") -> None:
        super().__init__(native)
        self._module = module
        self._names = [_python_name(name) for name in self._parameters]
        self.__name__ = self.__qualname__ = self._name
        self.__doc__ = f"{self._declaration}\n\n{self._documentation}".rstrip()

    @functools.cached_property
    def __signature__(self) -> "inspect.Signature":
        from inspect import Parameter, Signature

        inputs = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in self._names]
        options = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=default)
            for name, default in _OPTIONS.items()
            if name not in self._names
        ]
        return Signature(inputs + options)

    def __repr__(self) -> str:
        return f"<vecc.Function {self._declaration}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Module.__getitem__, (self._module, self._name)

    def _call_through_libraries(self, args: tuple[Any, ...], kwargs: dict[str, Any] | None) -> Any:
        """The native code sends here the calls that it cannot make by itself."""
        kwargs = kwargs or {}
        if len(args) != len(self._names) or not kwargs.keys() <= _OPTIONS.keys() - self._names:
            try:
                bound = self.__signature__.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"cannot call {self._declaration}: {error}") from None
            args, kwargs = bound.args, bound.kwargs
        if any(is_instance(value, "dask.array", "Array") for value in (*args, *kwargs.values())):
            from . import _dask

            results = _dask.call(self, args, **kwargs)
        else:
            results = _calls.call(self, args, **kwargs)
        if kwargs.get("out") is None:
            # As with NumPy's own functions, an array without axes becomes a scalar.
            results = [r[()] if isinstance(r, np.ndarray) and r.ndim == 0 else r for r in results]
        return results[0] if len(results) == 1 else tuple(results)


class Module:
    """The functions of one source, as attributes and by name: `k.add` or `k["add"]`."""

    def __init__(self, text: bytes, name: str, is_compiled: bool) -> None:
        self._contents = (text, name, is_compiled)
        self._functions = {f._name: Function(f, self) for f in _native.open(*self._contents)}
        vars(self).update({_python_name(key): f for key, f in self._functions.items()})

    def __getitem__(self, name: str) -> Function:
        if name not in self._functions:
            raise KeyError(self._lacks(name))
        return self._functions[name]

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(self._lacks(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __repr__(self) -> str:
        return f"<vecc.Module {self._contents[1]}: {', '.join(self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _open, self._contents

    def _lacks(self, name: str) -> str:
        return f"there is no public function {name!r}; the module has {', '.join(self) or 'none'}"


# A worker unpickles a function for each of its tasks.
@functools.lru_cache(maxsize=64)
def _open(text: bytes, name: str, is_compiled: bool) -> Module:
    return Module(text, name, is_compiled)


def compile(source: str, name: str = "<source>") -> Module:
    """Checks .vec source, and raises CompileError if it is wrong. Diagnostics call it `name`.

    Code for each kind of call is compiled when that call is first made.
    """
    return _open(source.encode(), name, False)


def load(path: str | os.PathLike[str]) -> Module:
    """Opens a .vec file, or a .ptx module that the vecc command wrote."""
    return _open(*_native.read_module(Path(path)))
