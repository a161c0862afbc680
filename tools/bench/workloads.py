"""The rows of workloads.json, which vecc_bench reads too."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

INTERFACES = {"module": "Module", "command": "Command", "array": "Python", "tensor": "Tensors"}
"""The other ways to call vecc than its C++ API, which compiles for the call, and their titles."""
CPU_ONLY = ["numexpr", "parallel"]
NUMPY_TYPES = {"u8": "uint8", "i64": "int64", "bf16": "bfloat16"} | {
    f"f{bits}": f"float{bits}" for bits in (16, 32, 64)
}


@dataclass(frozen=True)
class Input:
    type: str
    range: tuple[float, float]

    @property
    def numpy_type(self) -> str:
        return NUMPY_TYPES[self.type]


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    title: str
    operation: str
    shapes: list[list[int]]
    type: str = "f32"
    range: tuple[float, float] = (0, 1)
    inputs: list[Input] = field(default_factory=list)
    """One for each shape. Those that are left out have the type and range above."""
    in_place: bool = False
    """The results take the place of all inputs but the last."""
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

    def __post_init__(self) -> None:
        self.inputs.extend(Input(self.type, self.range) for _ in self.shapes[len(self.inputs) :])

    @property
    def on_host(self) -> bool:
        """Whether the inputs and results are in pageable host memory."""
        return self.group == "host"

    @property
    def numpy_type(self) -> str:
        return NUMPY_TYPES[self.type]

    def suits(self, contender: str) -> bool:
        match contender:
            case "module":
                return self.group in ("maps", "reductions", "scans", "small", "jobs")
            case "command":
                return self.group == "jobs"
            case "array":
                return self.python_target is not None
            case "tensor":
                return self.python_target is not None and self.group != "cpu"
            case "tuned" if self.group != "jobs":
                return self.group not in ("small", "host") and self.suits("compile")
        if self.peers is None:
            return contender not in CPU_ONLY
        return contender in ["vecc", *self.peers]

    def shortened(self, max_length: int) -> Self:
        shapes = [[min(length, max_length) for length in shape] for shape in self.shapes]
        # An i64 may be a position.
        inputs = [
            Input(each.type, (each.range[0], min(each.range[1], max_length)))
            if each.type == "i64"
            else each
            for each in self.inputs
        ]
        return replace(self, shapes=shapes, inputs=inputs)

    def divided(self, parts: int) -> Self:
        """The same work on a part of the only input's longest axis."""
        shape = list(self.shapes[0])
        shape[shape.index(max(shape))] = max(1, max(shape) // parts)
        return replace(self, shapes=[shape])


FULL_LENGTH = 1 << 30
WORKLOADS = Path(__file__).with_name("workloads.json")


def load_workloads(path: Path, max_length: int) -> list[Workload]:
    rows = json.loads(path.read_text())
    for row in rows:
        row["inputs"] = [Input(**each) for each in row.get("inputs", [])]
    return [Workload(**row).shortened(max_length) for row in rows]


def save_workloads(path: Path, workloads: Iterable[Workload]) -> None:
    path.write_text(json.dumps([asdict(each) for each in workloads]))
