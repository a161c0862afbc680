"""PyTorch, eager and under torch.compile."""

import contextlib
import fcntl
import math
from pathlib import Path
from typing import Any

import torch

from peers.job_formulas import WINDOW, job_formulas
from peers.peer import EPSILON, Array, Function, Peer, formulas
from workloads import Workload


def operations(axis: int) -> dict[str, Function]:
    def stats(x: Array) -> tuple[Array, ...]:
        along = None if x.ndim == 1 else axis
        variance, mean = torch.var_mean(x, along, correction=0)
        return mean, variance, *torch.aminmax(x, dim=along)

    def layer_norm(x: Array) -> Array:
        if axis == -1:  # The only axis that the built-in one takes.
            return torch.nn.functional.layer_norm(x, x.shape[-1:], eps=EPSILON)
        variance, mean = torch.var_mean(x, axis, correction=0, keepdim=True)
        return (x - mean) * torch.rsqrt(variance + EPSILON)

    jobs = job_formulas(
        torch, torch.erf, lambda x, to: x.to(to), lambda x: x.cummax(-1).values, torch.float32
    )
    functional = torch.nn.functional
    built_in: dict[str, Function] = {
        "rms_norm": lambda x, gain: functional.rms_norm(x, gain.shape, gain, EPSILON),
        "cross_entropy": lambda x, labels: functional.cross_entropy(x, labels, reduction="none"),
        "gelu": lambda x: functional.gelu(x),
        "stats": stats,
        "layer_norm": layer_norm,
        "softmax": lambda x: torch.softmax(x, axis),
    }
    return formulas(torch, torch.erf, axis) | jobs | built_in


class Eager(Peer):
    def __init__(self, device: str) -> None:
        self.version = torch.__version__
        self.device = device

    def function(self, workload: Workload) -> Function:
        if workload.rows:
            return lambda x, offsets: torch.segment_reduce(x, workload.operation, offsets=offsets)
        # Without fusion, cdist saves a temporary array with a third axis.
        chosen: dict[str, Function] = operations(workload.axis) | {
            "nearest": lambda points, centres: torch.cdist(points, centres).argmin(-1),
            "kernel_sum": lambda a, b: torch.cdist(a, b).square_().neg_().exp_().sum(-1),
            "moving_average": lambda x: torch.nn.functional.avg_pool1d(x[None], WINDOW, 1),
        }
        return chosen[workload.operation]

    def host_add(self, workload: Workload) -> Function | None:
        def add(a: Array, b: Array) -> Array:
            x, y = (torch.from_numpy(each).to(self.device, non_blocking=True) for each in (a, b))
            return x + y

        if workload.allocates:
            return lambda a, b: add(a, b).cpu()
        return lambda a, b, out: torch.from_numpy(out).copy_(add(a, b))

    def repeated(self, pattern: Array, shape: list[int]) -> Array:
        size = math.prod(shape)
        values = torch.frombuffer(pattern.view("u1"), dtype=getattr(torch, pattern.dtype.name))
        copies = values.to(self.device).repeat(-(-size // pattern.size))
        return copies[:size].view(shape).clone()

    def rows(self, offsets: Array) -> Array:
        return torch.from_numpy(offsets).to(self.device)

    def wait(self, result: Any) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    def release_memory(self) -> None:
        torch.cuda.empty_cache()


class _NotYetError(Exception):
    """Stops a compiled function before its first launch."""


class Compiled(Eager):
    compiles_each_shape = True

    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.compiled: dict[str, Function] = {}
        self.preparing = False
        torch._dynamo.config.recompile_limit = 256  # One formula serves many shapes.

    def function(self, workload: Workload) -> Function:
        if workload.name not in self.compiled:
            # torch.dot would stay a call to cuBLAS, which the eager peer times.
            chosen = operations(workload.axis) | {"dot": lambda x, y: (x * y).sum()}
            self.compiled[workload.name] = torch.compile(
                chosen[workload.operation], dynamic=False, fullgraph=True, **self._mode()
            )
        return self.compiled[workload.name]

    def host_add(self, workload: Workload) -> None:
        """It has nothing to add to the eager peer's copies."""

    def prepare(self, workload: Workload) -> None:
        inputs = [
            torch.empty(shape, dtype=getattr(torch, each.numpy_type), device=self.device)
            for shape, each in zip(workload.shapes, workload.inputs, strict=True)
        ]
        self.preparing = True
        try:
            with contextlib.suppress(_NotYetError):
                self.function(workload)(*inputs)
        finally:
            self.preparing = False

    def _mode(self) -> dict[str, Any]:
        return {"backend": self._inductor}

    def _inductor(self, graph: Any, example_inputs: list[Array]) -> Function:
        """The default backend. Its first launch picks kernels by timing them, so it has to wait
        until this process has the device to itself."""
        launch = torch._dynamo.lookup_backend("inductor")(graph, example_inputs)

        def launch_when_alone(*inputs: Array) -> Any:
            if self.preparing:
                raise _NotYetError
            return launch(*inputs)

        return launch_when_alone


class Tuned(Compiled):
    """Max-autotune, without the CUDA graphs that would copy each input first.

    It compiles many kernels for a workload, so its processes tune at once, and take turns to time.
    """

    tunes = True

    def __init__(self, device: str) -> None:
        from torch._inductor.runtime.triton_heuristics import CachingAutotuner

        super().__init__(device)
        time_kernel = CachingAutotuner.bench

        def time_kernel_in_turn(*arguments: Any, **options: Any) -> Any:
            with Path(__file__).open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                return time_kernel(*arguments, **options)

        CachingAutotuner.bench = time_kernel_in_turn

    def prepare(self, workload: Workload) -> None:
        self.wait(self.function(workload)(*self.inputs(workload)))

    def _mode(self) -> dict[str, Any]:
        return {"mode": "max-autotune-no-cudagraphs"}
