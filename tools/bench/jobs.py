"""Jobs from many fields, each at a small, a middling and a large odd size.

workloads.vec has vecc's form of each, and peers/job_formulas.py has the others'.
"""

from dataclasses import dataclass

from workloads import Input, Workload

SIZES = ["small", "middling", "large"]
N = -1
"""In a shape, the length that the size gives."""


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    lengths: tuple[int, int, int]
    inputs: list[tuple[list[int], Input]]
    in_place: bool = False

    def workload(self, size: str) -> Workload:
        length = self.lengths[SIZES.index(size)]
        shapes = [[length if each == N else each for each in shape] for shape, _ in self.inputs]
        # Tuning cannot shorten a call whose time is that of Python.
        peers = ["torch", "compile", "jax", "cupy", *(["tuned"] if size == "large" else [])]
        return Workload(
            name=f"{self.name}_{size}",
            group="jobs",
            title=f"{self.title}, {' × '.join(f'{each:,}' for each in shapes[0])}",
            operation=self.name,
            shapes=shapes,
            inputs=[each for _, each in self.inputs],
            in_place=self.in_place,
            python_target=1,
            peers=peers,
        )


def _array(
    shape: list[int], low: float = -1, high: float = 1, type_: str = "f32"
) -> tuple[list[int], Input]:
    return shape, Input(type_, (low, high))


_ITEMS = (1_001, 1_000_003, 50_000_017)
_PLACE = [_array([N], -60, 60), _array([N], -60, 60)]

JOBS = [
    Job(
        "implied_volatility",
        "implied volatility",
        _ITEMS,
        [_array([N], 0.16, 0.3), _array([N], 0.9, 1.1), _array([N], 0.5, 2)],
    ),
    Job("haversine", "haversine", _ITEMS, _PLACE + _PLACE),
    Job(
        "adam",
        "Adam step, in place",
        _ITEMS,
        [_array([N]), _array([N]), _array([N], 0.1, 1), _array([N])],
        in_place=True,
    ),
    Job(
        "rms_norm",
        "RMS norm, bf16",
        (3, 509, 50_021),
        [_array([N, 3072], type_="bf16"), _array([3072], type_="bf16")],
    ),
    Job(
        "cross_entropy",
        "cross-entropy",
        (1, 33, 3_001),
        [_array([N, 50_257], -8, 8), _array([N], 0, 40_000, "i64")],
    ),
    Job("quantise", "f16 rows to int8", (3, 401, 40_009), [_array([N, 5120], type_="f16")]),
    Job("interpolate", "table interpolation", _ITEMS, [_array([N], 0, 1), _array([1025])]),
    Job("sobel", "Sobel edges", (33, 1_081, 9_001), [_array([N, N], 0, 1)]),
    Job("nan_stats", "mean and std, skipping NaN", (3, 2_741, 400_009), [_array([N, 365])]),
    Job("grey", "RGB to grey, u8", (1_001, 2_073_601, 150_000_001), [_array([N, 3], 0, 200, "u8")]),
    Job(
        "gravity",
        "gravity between all pairs",
        (33, 1_001, 16_001),
        [_array([N, 3]), _array([N, 3]), _array([N], 0, 1)],
    ),
    Job(
        "cosine",
        "cosine similarity, f16",
        (3, 5_003, 700_001),
        [_array([N, 384], type_="f16"), _array([384], type_="f16")],
    ),
    Job("moving_average", "moving average of 20", _ITEMS, [_array([N])]),
    Job("drawdown", "maximum drawdown", (1, 401, 50_021), [_array([N, 2520], 50, 100)]),
    Job(
        "mismatches",
        "mismatches of DNA reads, u8",
        (7, 10_007, 3_000_017),
        [_array([N, 151], 0, 4, "u8"), _array([151], 0, 4, "u8")],
    ),
]
