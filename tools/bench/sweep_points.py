"""The points of the shape sweep: their shapes, and the bytes that each is charged."""

import math
from dataclasses import dataclass

from workloads import Workload

FUNCTIONS = ["sum", "argmax", "stats", "layer_norm"]
ITEM_SIZES = {"f16": 2, "f32": 4, "f64": 8}
AXES = {"rows": -1, "columns": 0, "middle": 1}
LENGTHS = [
    *(1, 2, 3, 4, 5, 7, 10, 16, 24, 37, 64, 100, 129, 200, 333, 512, 777, 1000, 1500, 2049, 3000),
    *(4096, 6001, 10_000, 15_000, 20_011, 32_768, 50_000, 100_000, 131_072, 200_003, 500_000),
    *(1_000_003, 2**21, 3_000_000, 5_000_011, 10**7, 2**24 + 1, 40_000_000, 2**26),
]

CHIP_BYTES = 800_000
"""About what a cluster of 8 blocks holds."""
SECTOR_BYTES = 32
"""The least that a GPU reads, so a column can only be held together with its neighbours."""


@dataclass(frozen=True)
class Point:
    function: str
    type: str
    layout: str
    length: int
    size: int
    """Roughly the bytes of the input and the results together."""

    @property
    def name(self) -> str:
        return f"{self.function}_{self.type}_{self.layout}_{self.length}"

    @property
    def shape(self) -> list[int]:
        lines = max(2, self.size // self._line_bytes)
        if self.layout == "rows":
            return [lines, self.length]
        if self.layout == "columns":
            return [self.length, lines // 8 * 8 if lines > 64 else lines]
        inner = min(96, lines)
        return [lines // inner, self.length, inner]

    @property
    def reads(self) -> int:
        """A layer norm has to read a line again if it cannot stay on the chip."""
        width = ITEM_SIZES[self.type] if self.layout == "rows" else SECTOR_BYTES
        return 2 if self.function == "layer_norm" and self.length * width > CHIP_BYTES else 1

    @property
    def charged_bytes(self) -> int:
        elements = math.prod(self.shape)
        again = (self.reads - 1) * elements * ITEM_SIZES[self.type]
        return elements // self.length * self._line_bytes + again

    @property
    def workload(self) -> Workload:
        overflows = (self.function, self.type) == ("sum", "f16")
        return Workload(
            name=self.name,
            group="sweep",
            title=self.name,
            operation=self.function,
            shapes=[self.shape],
            type=self.type,
            range=(0, 2**-10 if overflows else 1),
            axis=AXES[self.layout],
            brief=True,
        )

    @property
    def _line_bytes(self) -> int:
        item = ITEM_SIZES[self.type]
        results = {"sum": item, "argmax": 8, "stats": 4 * item, "layer_norm": self.length * item}
        return self.length * item + results[self.function]


def copy_workload(size: int) -> Workload:
    """The device's own copy, which moves as many bytes as a point."""
    return Workload("copy", "sweep", "copy", "copy", [[size // 8]])
