"""JAX, with every operation under jit."""

from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.special

from peers.job_formulas import job_formulas
from peers.peer import EPSILON, Array, Function, Peer, formulas, host_offsets
from workloads import Workload


def _row_numbers(starts: Array, total: int) -> Array:
    """The row of each element, from where the rows after the first start."""
    return jnp.zeros(total, jnp.int32).at[starts].add(1).cumsum()


class Jax(Peer):
    compiles_each_shape = True

    def __init__(self, device: str) -> None:
        jax.config.update("jax_platforms", device)  # Or it would fall back on the CPU.
        jax.devices()
        self.version = jax.__version__
        self.compiled: dict[str, Function] = {}
        self.resize = jax.jit(jnp.resize, static_argnums=1)
        self.row_numbers = jax.jit(_row_numbers, static_argnums=1)

    def function(self, workload: Workload) -> Function:
        # Off where possible, as by default: it also widens the indices of argmin.
        jax.config.update("jax_enable_x64", workload.type == "f64")
        if workload.name not in self.compiled:
            chosen: dict[str, Function] = formulas(jnp, jax.scipy.special.erf, workload.axis) | {
                "gelu": lambda x: jax.nn.gelu(x, approximate=False),
                "layer_norm": lambda x: jax.nn.standardize(x, workload.axis, epsilon=EPSILON),
                "softmax": lambda x: jax.nn.softmax(x, workload.axis),
            }
            chosen |= job_formulas(
                jnp, jax.scipy.special.erf, jnp.astype, lambda x: jax.lax.cummax(x, 1), jnp.float32
            )
            types = [jax.dtypes.canonicalize_dtype(each.numpy_type) for each in workload.inputs]
            shapes = list(map(jax.ShapeDtypeStruct, workload.shapes, types))
            if workload.rows:
                count = len(host_offsets(workload)) - 1
                chosen = {
                    "sum": lambda x, ids: jax.ops.segment_sum(
                        x, ids, count, indices_are_sorted=True
                    )
                }
                shapes.append(jax.ShapeDtypeStruct(workload.shapes[0], "int32"))
            lowered = jax.jit(chosen[workload.operation]).lower(*shapes)
            self.compiled[workload.name] = lowered.compile()
        return self.compiled[workload.name]

    def prepare(self, workload: Workload) -> None:
        self.function(workload)
        self.wait(self.inputs(workload))  # Filling each shape is a compilation too.

    def host_add(self, workload: Workload) -> Function | None:
        # Its arrays cannot be written to.
        return (lambda a, b: jax.device_get(jnp.add(a, b))) if workload.allocates else None

    def repeated(self, pattern: Array, shape: list[int]) -> Array:
        return self.resize(pattern, tuple(shape))

    def rows(self, offsets: Array) -> Array:
        return self.row_numbers(offsets[1:-1].astype("int32"), int(offsets[-1]))

    def wait(self, result: Any) -> None:
        jax.block_until_ready(result)

    def release_memory(self) -> None:
        """JAX has no call for it. Its pool stays at the size of the largest workload."""
