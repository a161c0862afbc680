"""Well-typed expressions, each as its text and a function that evaluates it.

Evaluation does all items and indices at once. A scalar has an axis for the items and one for each
level of nesting. An array has one more, as long as its dimension can be, with a spare element so
that it is never empty. Positions past a length hold anything.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .operations import COMPUTED, DTYPES, cast, choose_operation, choose_reduction, choose_scan

LEVELS = 3


@dataclass(frozen=True)
class Expression:
    text: str
    value: Callable


@dataclass(frozen=True)
class Length(Expression):
    bound: str  # The dimension that it never exceeds.


@dataclass(frozen=True)
class Scope:
    variables: tuple = ()  # Each is a name, a type, and the Length of each axis.
    indices: tuple = ()  # A name, and its Length.
    nest: tuple = ()  # For each level: its dimension, and whether evaluation loops over it.

    def with_variable(self, *variable):
        return replace(self, variables=(*self.variables, variable))


def scalar(value, dtype=np.int64):
    return np.asarray(value, dtype).reshape((-1,) + (1,) * LEVELS)


def named(name):
    return Expression(name, lambda env: env[name])


def dimension(name):
    return Length(name, lambda env: scalar(env[name]), name)


def element(array, *positions):
    if not positions:
        return array
    outer, core = array.shape[: -len(positions)], array.shape[-len(positions) :]
    at = np.ravel_multi_index(positions, core, mode="clip")[..., None]
    return np.take_along_axis(array.reshape(*outer, math.prod(core)), at, -1)[..., 0]


class Generator:
    def __init__(self, random, dimensions):
        self.random = random
        self.dimensions = dimensions
        self.nests = set()
        self._names = 0

    def name(self, prefix):
        self._names += 1
        return f"{prefix}{self._names}"

    def enter(self, scope, length, *, loops=False):
        index = self.name("j")
        nest = (*scope.nest, (length.bound, loops))
        self.nests.add(nest)
        inner = scope.with_variable(index, "i64", ())
        return index, replace(inner, indices=(*scope.indices, (index, length)), nest=nest)

    def scalar(self, scope, kind, size):
        if size <= 0:
            return self._leaf(scope, kind)
        makers = [self._operation] * 5 + [self._choice, self._let]
        if len(scope.nest) < LEVELS - 1:
            makers += [self._reduction] * (3 if scope.nest else 8) + [self._loop, self._while]
        return self.random.choice(makers)(scope, kind, size - 1)

    def array(self, scope, kind, length, size):
        known = [each for each in scope.variables if each[2] == (length,)]
        self.nests.add((*scope.nest, (length.bound, False)))
        if known and (size <= 0 or self.random.random() < 0.15):
            return self._converted(named((found := self.random.choice(known))[0]), found[1], kind)
        makers = [self._comprehension] * 4
        if size > 0:
            makers += [self._elementwise, self._scan] * 2 + [self._yielding_loop]
        return self.random.choice(makers)(scope, kind, length, size - 1)

    def length(self, scope):
        n = self.random.choice(self.dimensions)
        known = [each[2][0] for each in scope.variables if each[2]]
        form = self.random.random()
        if form < 0.65:
            return self.random.choice(known)
        if form < 0.7:
            return Length(f"{n.text} // 2", lambda env: n.value(env) // 2, n.bound)
        if form < 0.85 and scope.indices:
            index, outer = self.random.choice(scope.indices)
            extra = self.random.randrange(2)
            return Length(f"{index} + {extra}", lambda env: env[index] + extra, outer.bound)
        name, kind, _ = self.random.choice([each for each in scope.variables if not each[2]])
        data = self._converted(named(name), kind, "i64")
        if self.random.random() < 0.5:
            text = f"{data.text} % ({n.text} + 1)"
            return Length(text, lambda env: data.value(env) % (n.value(env) + 1), n.bound)
        text = f"{n.text} - ({data.text} & 1) * ({n.text} // 3)"  # No prover finds its bound.
        return Length(
            text, lambda env: n.value(env) - (data.value(env) & 1) * (n.value(env) // 3), n.bound
        )

    def _converted(self, expression, given, kind):
        if given == kind:
            return expression
        if kind == "bool":
            return Expression(f"({expression.text} != 0)", lambda env: expression.value(env) != 0)
        return Expression(
            f"{kind}({expression.text})", lambda env: cast(expression.value(env), kind)
        )

    def _position(self, scope, length):
        """In range for an array of that length, if there is an index to make it from."""
        fits = [
            index
            for index, own in scope.indices
            if own is length or (own.bound == length.text and own.bound == length.bound)
        ]
        if not fits:
            return None
        i, n = self.random.choice(fits), length.value
        form = self.random.random()
        if form < 0.6:
            return named(i)
        if form < 0.7:
            return Expression(f"({length.text}) - 1 - {i}", lambda env: n(env) - 1 - env[i])
        if form < 0.8:
            return Expression(f"{i} // 2", lambda env: env[i] // 2)
        if form < 0.9:
            return Expression(f"max({i} - 1, 0)", lambda env: np.maximum(env[i] - 1, 0))
        data = self._leaf(scope, "i64")
        return Expression(f"{data.text} % ({length.text})", lambda env: data.value(env) % n(env))

    def _leaf(self, scope, kind):
        if self.random.random() < 0.1:
            number = self.random.choice([0, 1, 2, 7, 100])
            text = f"{kind}({number})" if kind != "bool" else "true" if number else "false"
            return Expression(text, lambda env: scalar(number, DTYPES[kind]))
        while True:
            weights = [(1 + i) * (4 if each[2] else 1) for i, each in enumerate(scope.variables)]
            ((name, given, lengths),) = self.random.choices(scope.variables, weights)
            positions = [self._position(scope, length) for length in lengths]
            if None not in positions:
                break
        text = f"{name}[{', '.join(each.text for each in positions)}]" if lengths else name
        read = Expression(text, lambda env: element(env[name], *(p.value(env) for p in positions)))
        return self._converted(read, given, kind)

    def _operation(self, scope, kind, size):
        text, kinds, function = choose_operation(self.random, kind)
        operands = [self.scalar(scope, each, self.random.randint(0, size)) for each in kinds]
        return Expression(
            text.format(*(each.text for each in operands)),
            lambda env: function(*(each.value(env) for each in operands)),
        )

    def _elementwise(self, scope, kind, length, size):
        text, kinds, function = choose_operation(self.random, kind)
        are_arrays = [i == 0 or self.random.random() < 0.5 for i in range(len(kinds))]
        operands = [
            self.array(scope, each, length, size) if is_array else self.scalar(scope, each, size)
            for each, is_array in zip(kinds, are_arrays, strict=True)
        ]

        def value(env):
            values = (each.value(env) for each in operands)
            return function(
                *(v if a else v[..., None] for v, a in zip(values, are_arrays, strict=True))
            )

        return Expression(text.format(*(each.text for each in operands)), value)

    def _choice(self, scope, kind, size):
        test, yes, no = (self.scalar(scope, each, size - 1) for each in ("bool", kind, kind))
        return Expression(
            f"(if {test.text} {{ {yes.text} }} else {{ {no.text} }})",
            lambda env: np.where(test.value(env), yes.value(env), no.value(env)),
        )

    def binding(self, scope, size):
        """A name, its value, and the scope that has it."""
        name, kind = self.name("v"), self.random.choice(COMPUTED)
        if len(scope.nest) >= LEVELS - 1 or self.random.random() < 0.3:
            return name, self.scalar(scope, kind, size), scope.with_variable(name, kind, ())
        length = self.length(scope)
        bound = self.array(scope, kind, length, size)
        return name, bound, scope.with_variable(name, kind, (length,))

    def _let(self, scope, kind, size):
        name, bound, inner = self.binding(scope, size)
        body = self.scalar(inner, kind, size)
        return Expression(
            f"{{ let {name} = {bound.text}; {body.text} }}",
            lambda env: body.value(env | {name: bound.value(env)}),
        )

    def _reduction(self, scope, kind, size):
        text, given, function = choose_reduction(self.random, kind)
        length = self.length(scope)
        array = self.array(scope, given, length, size)

        def value(env):
            used = np.arange(env[length.bound] + 1) < length.value(env)[..., None]
            return function(*np.broadcast_arrays(array.value(env), used))

        return Expression(text.format(array.text), value)

    def _scan(self, scope, kind, length, size):
        text, given, function = choose_scan(self.random, kind)
        array = self.array(scope, given, length, size)
        return Expression(text.format(array.text), lambda env: function(array.value(env)))

    def _comprehension(self, scope, kind, length, size):
        index, inner = self.enter(scope, length)
        return self.tabulated(index, inner, length, self.scalar(inner, kind, size))

    def tabulated(self, index, inner, length, body):
        """If the body is an array, the new axis comes last."""
        level = len(inner.nest)

        def value(env):
            positions = np.swapaxes(scalar(np.arange(env[length.bound] + 1)), 0, level)
            values = body.value(env | {index: positions})
            shape = list(values.shape)
            shape[level] = positions.size
            return np.swapaxes(np.broadcast_to(values, shape)[..., None], level, -1)

        return Expression(f"[{body.text} for {index} in 0..{length.text}]", value)

    def _rounds(self, scope, kind, length, size):
        """The parts of a loop with one variable."""
        state = self.name("s")
        index, inner = self.enter(scope, length, loops=True)
        inner = inner.with_variable(state, kind, ())
        first = self.scalar(scope, kind, 0)
        opening = f"let mut {state}: {kind} = {first.text};"
        return opening, index, state, first, self.scalar(inner, kind, size), inner

    def _loop(self, scope, kind, size, *, counts_itself=False):
        length = self.length(scope)
        opening, index, state, first, step, inner = self._rounds(scope, kind, length, size)
        breaks = self.random.random() < 0.3
        stop = (
            self.scalar(inner, "bool", 1) if breaks else Expression("false", lambda env: np.False_)
        )

        def value(env):
            current, goes_on = first.value(env), True
            for i in range(env[length.bound]):
                goes_on = goes_on & (i < length.value(env))
                env = env | {index: scalar(i), state: current}
                env[state] = current = np.where(goes_on, step.value(env), current)
                goes_on = goes_on & ~stop.value(env)
            return current

        body = f"{state} = {step.text}; if {stop.text} {{ break; }}"
        text = f"for {index} in 0..{length.text} {{ {body} }}"
        if counts_itself:
            text = f"while {index} < {length.text} {{ {body} {index} += 1; }}"
            opening += f" let mut {index}: i64 = 0;"
        return Expression(f"{{ {opening} {text} {state} }}", value)

    def _while(self, scope, kind, size):
        return self._loop(scope, kind, size, counts_itself=True)

    def _yielding_loop(self, scope, kind, length, size):
        opening, index, state, first, step, _ = self._rounds(scope, kind, length, size)

        def value(env):
            values = [first.value(env)]
            for i in range(env[length.bound] + 1):
                values.append(step.value(env | {index: scalar(i), state: values[-1]}))
            return np.stack(np.broadcast_arrays(*values[1:]), -1)

        loop = f"for {index} in 0..{length.text} {{ {state} = {step.text}; {state} }}"
        return Expression(f"{{ {opening} {loop} }}", value)
