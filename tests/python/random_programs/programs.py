"""A whole function, and its results for some items."""

import math

import numpy as np

from .expressions import LEVELS, Generator, Scope, dimension
from .operations import COMPUTED, DEFINITIONS, DTYPES

MOST_ELEMENTS = 600_000
MOST_ROUNDS = 300


class Program:
    def __init__(self, random):
        n, k = dimension("n"), dimension("k")
        shapes = [(n,), (), *random.choices([(n,), (n,), (), (k,), (n, k)], k=random.randrange(3))]
        self.inputs = [(f"x{i}", random.choice(list(DTYPES)), s) for i, s in enumerate(shapes)]
        self.dimensions = [n, k] if any(k in shape for shape in shapes) else [n]
        generator = Generator(random, self.dimensions)
        scope = Scope(tuple(self.inputs))
        self._bindings = []
        for _ in range(random.randrange(3)):
            name, bound, scope = generator.binding(scope, random.randint(1, 3))
            self._bindings.append((name, bound))
        results = [self._result(generator, scope) for _ in range(random.choice([1, 1, 2, 3]))]
        self.outputs = [(kind, shape) for kind, shape, _ in results]
        self._results = [expression for _, _, expression in results]
        self._nests = generator.nests | {tuple((d.bound, False) for d in s) for s in shapes}

    def _result(self, generator, scope):
        random = generator.random
        kind, size = random.choice(COMPUTED), random.randint(1, 4)
        n, last = self.dimensions[0], self.dimensions[-1]
        shape = random.choice([(), (), (n,), (n,), (last,), (n, last)])
        if len(shape) == 2:
            index, inner = generator.enter(scope, n)
            row = generator.array(inner, kind, last, size)
            return kind, shape, generator.tabulated(index, inner, n, row)
        if shape:
            return kind, shape, generator.array(scope, kind, shape[0], size)
        return kind, shape, generator.scalar(scope, kind, size)

    @property
    def source(self):
        def spelt(kind, shape):
            return f"{kind}[{', '.join(each.text for each in shape)}]" if shape else kind

        inputs = ", ".join(f"{name}: {spelt(kind, shape)}" for name, kind, shape in self.inputs)
        outputs = ", ".join(spelt(*output) for output in self.outputs)
        lets = "".join(f"    let {name} = {bound.text};\n" for name, bound in self._bindings)
        results = ",\n     ".join(each.text for each in self._results)
        return f"{DEFINITIONS}fn f({inputs}) -> ({outputs}) {{\n{lets}    ({results})\n}}\n"

    def is_quick(self, sizes, items, times=1):
        """Whether evaluating it that many times is."""
        return all(
            items * math.prod(sizes[name] + 1 for name, _ in nest) <= MOST_ELEMENTS
            and times * math.prod(sizes[name] + 1 for name, loops in nest if loops) <= MOST_ROUNDS
            for nest in self._nests
        )

    def evaluate(self, arguments, sizes):
        """Each argument and result has one axis for the items, and then its core axes."""
        env = dict(sizes)
        for (name, _, shape), argument in zip(self.inputs, arguments, strict=True):
            padded = np.pad(argument, [(0, 0)] + [(0, 1)] * len(shape))
            env[name] = np.expand_dims(padded, tuple(range(1, 1 + LEVELS)))
        results = []
        with np.errstate(all="ignore"):
            for name, bound in self._bindings:
                env[name] = bound.value(env)
            for (kind, shape), expression in zip(self.outputs, self._results, strict=True):
                value = expression.value(env).squeeze(tuple(range(1, 1 + LEVELS)))
                assert value.dtype == DTYPES[kind]
                value = value.swapaxes(1, 2) if len(shape) == 2 else value
                value = value[(slice(None), *(slice(-1) for _ in shape))]
                results.append(np.broadcast_to(value, (len(arguments[0]), *value.shape[1:])))
        return results
