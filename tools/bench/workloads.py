"""The rows of workloads.json, which vecc_bench reads too."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

FROM_PYTHON = ["array", "tensor"]
"""vecc's Python package, on its own arrays and on PyTorch's."""
CPU_ONLY = ["numexpr", "parallel"]


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    title: str
    operation: str
    shapes: list[list[int]]
    type: str = "f32"
    range: tuple[float, float] = (0, 1)
    axis: int = -1
    rows: str = ""
    """The law of row_lengths.hpp, if the input is a vector to cut into ragged rows."""
    target: float | None = 1
    """The fastest peer's time over vecc's. For ragged rows, it is CUB's time."""
    target_share: float | None = None
    """vecc's rate over the device's copy rate."""
    python_target: float | None = None
    """If the row is timed from Python too: the fastest Python peer's time over vecc's."""
    fast: bool = False
    """The target is for @fast; the default mode is reported beside it."""
    brief: bool = False
    """One of very many, so it gets shorter batches, and a peer may give up on it."""
    allocates: bool = False
    """On host arrays, each call makes a new result and frees it, and is timed with both."""
    peers: list[str] | None = None
    """Those that have the operation, if not all do."""
    skip: dict[str, str] = field(default_factory=dict)
    """The peers that are not asked, and why."""

    @property
    def on_host(self) -> bool:
        """Whether the inputs and results are in pageable host memory."""
        return self.group == "host"

    @property
    def numpy_type(self) -> str:
        return {"u8": "uint8", "f16": "float16", "f32": "float32", "f64": "float64"}[self.type]

    def suits(self, contender: str) -> bool:
        if contender in FROM_PYTHON:
            return self.python_target is not None and (contender, self.group) != ("tensor", "cpu")
        if self.peers is None:
            return contender not in CPU_ONLY
        return contender in ["vecc", *self.peers]

    def shortened(self, max_length: int) -> Self:
        shapes = [[min(length, max_length) for length in shape] for shape in self.shapes]
        return replace(self, shapes=shapes)

    def divided(self, parts: int) -> Self:
        """The same work on a part of the only input's longest axis."""
        shape = list(self.shapes[0])
        shape[shape.index(max(shape))] = max(1, max(shape) // parts)
        return replace(self, shapes=[shape])


FULL_LENGTH = 1 << 30
WORKLOADS = Path(__file__).with_name("workloads.json")


def load_workloads(path: Path, max_length: int) -> list[Workload]:
    rows = json.loads(path.read_text())
    return [Workload(**row).shortened(max_length) for row in rows]
