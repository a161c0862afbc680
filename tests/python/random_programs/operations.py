"""The language's operations in NumPy. All are exact, so results must match to the bit."""

import numpy as np

DTYPES = {"bool": np.dtype(bool)} | {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}")
    for kind in "iuf"
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("f", 8)
}
INTEGERS, FLOATS = ["i32", "u32", "i64", "u64"], ["f32", "f64"]
NUMBERS = INTEGERS + FLOATS
COMPUTED = ["bool", *NUMBERS]
LOSSLESS = {"i64": ["i32"], "u64": ["u32"], "f64": ["f32"]}


def cast(value, name):
    dtype = DTYPES[name]
    if value.dtype.kind == "f" and dtype.kind in "iu":
        wide = np.nan_to_num(value.astype(np.longdouble), nan=0)
        value = np.clip(
            wide, np.longdouble(np.iinfo(dtype).min), np.longdouble(np.iinfo(dtype).max)
        )
    return value.astype(dtype)


def larger(a, b):
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def exactly(compare):
    return lambda a, b: compare(a.astype(np.longdouble), b.astype(np.longdouble))


_ON_NUMBERS = {
    "({} + {})": np.add,
    "({} - {})": np.subtract,
    "({} * {})": np.multiply,
    "max({}, {})": larger,
}
_ON_INTEGERS = {
    "({} & {})": np.bitwise_and,
    "({} ^ {})": np.bitwise_xor,
    "({} // ({} | 1))": lambda a, b: a // (b | 1),
    "({} % ({} | 1))": lambda a, b: a % (b | 1),
    "({} << ({} & 63))": lambda a, b: a << (b & 63),
    "({} >> ({} & 63))": lambda a, b: a >> (b & 63),
    "min({}, {})": np.minimum,
    "(~{})": np.invert,
    "({} // 3)": lambda a: a // 3,
    "({} % 8)": lambda a: a % 8,
    "({} ** 3)": lambda a: a * a * a,
}
_ON_FLOATS = {
    "({} / {})": np.divide,
    "({} // {})": np.floor_divide,
    "({} % {})": np.remainder,
    "min({}, {})": lambda a, b: -larger(-a, -b),
    "(-{})": np.negative,
    "sqrt(abs({}))": lambda a: np.sqrt(np.abs(a)),
    "floor({})": np.floor,
    "rint({})": np.rint,
    "({} * 0.1)": lambda a: a * 0.1,
}
_COMPARISONS = {"({} < {})": np.less, "({} >= {})": np.greater_equal, "({} != {})": np.not_equal}


def choose_operation(random, result):
    """Its text with a place for each operand, their types, and the function."""
    kind = random.random()
    if kind < 0.12:
        return "where({}, {}, {})", ["bool", result, result], np.where
    if result == "bool":
        if kind < 0.2:
            return "(not {})", ["bool"], np.logical_not
        if kind < 0.4:
            text, function = random.choice([("and", np.logical_and), ("or", np.logical_or)])
            return f"({{}} {text} {{}})", ["bool", "bool"], function
        text = random.choice(list(_COMPARISONS))
        return text, random.choices(NUMBERS, k=2), exactly(_COMPARISONS[text])
    if kind < 0.3:
        between = random.choice(list(DTYPES)[1:])
        text = f"{result}({between}({{}}))"
        return text, [random.choice(COMPUTED)], lambda a: cast(cast(a, between), result)
    if kind < 0.36 and result in LOSSLESS:
        return "({} + {})", [result, *LOSSLESS[result]], np.add
    table = _ON_NUMBERS | (_ON_FLOATS if result in FLOATS else _ON_INTEGERS)
    text = random.choice(list(table) + list(_ON_NUMBERS))
    return text, [result] * text.count("{}"), table[text]


# Composing the maps y -> a * y + b is associative, and does not commute.
DEFINITIONS = """
fn _then(f: (u32, u32), g: (u32, u32)) -> (u32, u32) = (f.0 * g.0, f.1 * g.0 + g.1);
fn _hashes(x: u32[n]) -> u32[n] = scan(_then, (1, 0), [(u32(31), x[i]) for i in 0..n]).1;
fn _hash(x: u32[n]) -> u32 = reduce(_then, (1, 0), [(u32(31), x[i]) for i in 0..n]).1;
"""


def _hashes(x):
    powers, inverses = (
        np.cumprod(np.full(x.shape[-1], base, np.uint32), dtype=np.uint32)
        for base in (31, pow(31, -1, 2**32))
    )
    return np.cumsum(x * inverses, -1, np.uint32) * powers


def _hash(x, used):
    is_last = used & ~np.roll(used, -1, -1)
    return _hashes(x).sum(-1, np.uint32, where=is_last)


def _lowest(dtype):
    return -np.inf if dtype.kind == "f" else np.iinfo(dtype).min


def _max(x, used):
    top = x.max(-1, where=used, initial=_lowest(x.dtype))
    has_zero = ((x == 0) & ~np.signbit(x)).any(-1, where=used)
    return np.where(top == 0, np.where(has_zero, abs(top), -abs(top)), top)


def _argmax(x, used):
    return np.where(used[..., 0], np.where(used, x, _lowest(x.dtype)).argmax(-1), -1)


def choose_reduction(random, result):
    """As choose_operation. The function takes rows with a spare element, and which are used."""
    if result == "bool":
        name = random.choice(["any", "all"])
        return name + "({})", "bool", lambda x, used: getattr(x, name)(-1, where=used)
    choices = [("max({})", result, _max)]
    if result in FLOATS:  # Sums of small whole numbers do not depend on their order.
        text = f"sum({result}(i8({{}})))"
        return random.choice(
            [
                *choices,
                (text, "i32", lambda x, used: cast(x.astype("i1").sum(-1, where=used), result)),
            ]
        )
    for name in ("sum", "sum", "prod"):
        choices.append(
            (
                f"{result}({name}({{}}))",
                result,
                lambda x, used, name=name: getattr(x, name)(-1, x.dtype, where=used),
            )
        )
    if result == "u32":
        choices += [("_hash({})", "u32", _hash)] * 2
    if result == "i64":
        choices += [("argmax({})", random.choice(NUMBERS), _argmax)] * 2
    return random.choice(choices)


def choose_scan(random, result):
    if result == "bool":
        return "(cumsum({}) % 2 == 1)", "bool", lambda x: x.cumsum(-1) % 2 == 1
    if result in FLOATS:
        return (
            f"cumsum({result}(i8({{}})))",
            "i32",
            lambda x: cast(x.astype("i1").cumsum(-1), result),
        )
    choices = [
        (f"{result}(cumsum({{}}))", result, lambda x: x.cumsum(-1, x.dtype)),
        ("scan(max, 0, {})", result, lambda x: np.maximum.accumulate(np.maximum(x, 0), -1)),
    ]
    return random.choice(choices + [("_hashes({})", "u32", _hashes)] * (result == "u32"))
