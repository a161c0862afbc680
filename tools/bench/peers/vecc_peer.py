"""vecc's own Python package, timed as the other libraries are."""

import functools
from typing import Any

import numpy as np
import vecc

from peers.peer import Array, Function, Peer
from workloads import WORKLOADS, Workload

FUNCTIONS = {"sum": "total", "cumsum": "running_total"}


class WithArrays(Peer):
    """On vecc.Array, or on NumPy's arrays for the CPU."""

    def __init__(self, device: str) -> None:
        self.version = vecc.__version__
        self.device = device
        self.module = vecc.load(WORKLOADS.with_suffix(".vec"))

    def function(self, workload: Workload) -> Function:
        name = FUNCTIONS.get(workload.operation, workload.operation)
        function = self.module[name + "_fast" if workload.fast else name]
        if workload.in_place:
            return lambda *inputs: function(*inputs, out=inputs[:-1])
        return functools.partial(function, device="cpu") if self.device == "cpu" else function

    def host_add(self, workload: Workload) -> Function | None:
        return lambda a, b, out=None: self.module.add(a, b, out=out, device=self.device)

    def repeated(self, pattern: Array, shape: list[int]) -> Array:
        values = np.resize(pattern, shape)
        return values if self.device == "cpu" else vecc.to_device(values, self.device)

    def wait(self, result: Any) -> None:
        vecc.synchronize(self.device)

    def release_memory(self) -> None:
        """Its pool gives back by itself."""


class WithTensors(WithArrays):
    def __init__(self, device: str) -> None:
        from peers.torch_peer import Eager

        super().__init__(device)
        self.torch = Eager(device)

    def host_add(self, workload: Workload) -> None:
        """Tensors on the host take the same path as NumPy's arrays."""

    def repeated(self, pattern: Array, shape: list[int]) -> Array:
        return self.torch.repeated(pattern, shape)

    def release_memory(self) -> None:
        self.torch.release_memory()
