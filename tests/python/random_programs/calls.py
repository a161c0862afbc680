"""Calls a program on arrays of random shapes and layouts, and checks what it gives."""

import itertools
import math

import numpy as np
import vecc
from numpy.testing import assert_array_equal

from .operations import DTYPES


def values(random, dtype, shape):
    numbers = np.random.default_rng(random.getrandbits(32))
    if dtype.kind == "f":
        pool = [*numbers.normal(0, 30, 200), *range(-9, 9)]
        pool += [np.nan, np.inf, -np.inf, -0.0, 1e-40] * (random.random() < 0.3)
        return np.asarray(numbers.choice(pool, shape), dtype)
    low, high = (0, 2) if dtype.kind == "b" else random.choice([(-9, 9), (-(2**62), 2**62)])
    return np.asarray(numbers.integers(low, high, shape)).astype(dtype)


def scattered(random, array):
    """The same values, with axes that may be permuted, stepped, reversed or misaligned."""
    order, steps = list(range(array.ndim)), [1] * array.ndim
    if random.random() < 0.5:
        random.shuffle(order)
        steps = random.choices([1, 1, 1, 2, -1], k=array.ndim)
    shape = [array.shape[axis] * abs(steps[axis]) for axis in order]
    memory = np.zeros(math.prod(shape) + random.choice([0, 0, 1, 3]), array.dtype)
    block = memory[memory.size - math.prod(shape) :].reshape(shape).transpose(np.argsort(order))
    view = block[(*(slice(None, None, step) for step in steps), ...)]
    view[...] = array
    return view


class OnGpu:
    """A view of a scattered array's copy, through the CUDA Array Interface."""

    def __init__(self, view, copies):
        if id(view.base) not in copies:
            copies[id(view.base)] = vecc.to_device(view.base, "cuda")
        self._view, self._copy = view, copies[id(view.base)]
        self._offset = view.ctypes.data - view.base.ctypes.data if view.size else 0
        whole = self._copy.__cuda_array_interface__
        own = {"shape": view.shape, "strides": view.strides}
        self.__cuda_array_interface__ = (
            whole | own | {"data": (whole["data"][0] + self._offset, False)}
        )

    def __array__(self, dtype=None, copy=None):
        self._view.base[...] = np.asarray(self._copy)
        return self._view


def _sizes(random, program, *, is_ragged):
    def length(longest):
        return random.choice([random.randrange(10), int(longest ** random.random())])

    longest = 600_000
    while True:
        longest /= 1.2
        sizes = {"n": length(longest), "k": length(longest)}
        batch = [length(longest) for _ in range(random.randrange(2 if is_ragged else 3))]
        rows = random.choice([1, 3, 30]) if is_ragged else 1
        items = math.prod(max(1, each) for each in batch)  # An argument may lack an empty axis.
        if program.is_quick(sizes, items, min(rows, 3)):
            return sizes, tuple(batch), rows


def _expected(program, arguments, sizes, batch):
    flat = []
    for (_, _, shape), argument in zip(program.inputs, arguments, strict=True):
        core = tuple(sizes[each.text] for each in shape)
        flat.append(np.broadcast_to(argument, batch + core).reshape(math.prod(batch), *core))
    return [each.reshape(batch + each.shape[1:]) for each in program.evaluate(flat, sizes)]


def _expected_of_rows(program, arguments, sizes, batch, offsets):
    def is_cut(shape):
        return bool(shape) and shape[0].text == "n"

    rows = []
    for start, end in itertools.pairwise(offsets):
        own = [
            argument.take(range(start, end), -len(shape)) if is_cut(shape) else argument
            for (_, _, shape), argument in zip(program.inputs, arguments, strict=True)
        ]
        rows.append(_expected(program, own, sizes | {"n": end - start}, batch))
    return [
        (np.concatenate if is_cut(shape) else np.stack)(parts, len(batch))
        for (_, shape), parts in zip(program.outputs, zip(*rows, strict=True), strict=True)
    ]


def check_call(random, program, function, device):
    n = program.dimensions[0]
    is_ragged = random.random() < 0.25 and all(shape != (n, n) for _, shape in program.outputs)
    sizes, batch, rows = _sizes(random, program, is_ragged=is_ragged)
    arguments = []
    for _, kind, shape in program.inputs:
        own = [random.choice([length, length, 1]) for length in batch][
            random.randint(0, len(batch)) :
        ]
        own = [] if is_ragged else own
        core = [sizes[each.text] for each in shape]
        arguments.append(values(random, DTYPES[kind], [*(own if arguments else batch), *core]))
    options = {"device": device}
    if is_ragged:
        offsets = sorted(random.choices(range(sizes["n"] + 1), k=rows + 1))
        options["offsets"] = np.array(offsets, random.choice(["i4", "i8"]))
        wanted = _expected_of_rows(program, arguments, sizes, batch, offsets)
    else:
        wanted = _expected(program, arguments, sizes, batch)

    arguments = [scattered(random, each) for each in arguments]
    outputs = [scattered(random, _poisoned(each)) for each in wanted]
    first = arguments[0]
    if (first.dtype, first.shape) == (wanted[0].dtype, wanted[0].shape):
        outputs[0] = random.choice([first, first[..., ::-1]])
    if device != "cpu" and random.random() < 0.8:
        copies = {}
        arguments, outputs = (
            [OnGpu(each, copies) for each in part] for part in (arguments, outputs)
        )
    function(*arguments, out=tuple(outputs), **options)
    for number, (got, want) in enumerate(zip(outputs, wanted, strict=True)):
        about = f"result {number}, with {sizes}, items {batch} and {options}"
        assert_array_equal(np.asarray(got), want, about, strict=True)


def _poisoned(array):
    return np.asarray(np.where(array == 0, 1, 0), array.dtype)
