"""The look of the manual's charts, and its names for the contenders."""

import io
import re
from collections.abc import Callable
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

# The background is transparent, so every colour has to show on white and on black.
INK = "#7a828c"
BLUE, AMBER, RED, PURPLE, GREEN = "#2f81f7", "#d98a00", "#e5534b", "#b067e0", "#1fa37a"

TITLES = {
    "vecc": "vecc",
    "cub": "CUB",
    "torch": "PyTorch",
    "compile": "torch.compile",
    "tuned": "max-autotune",
    "jax": "JAX",
    "cupy": "CuPy",
    "numba": "Numba",
    "parallel": "Numba",
    "numexpr": "numexpr",
}

STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "vecc",  # The same results give the same file.
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 9,
    "figure.constrained_layout.w_pad": 0.08,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    **dict.fromkeys(
        ["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], INK
    ),
}


def save_chart(path: Path, draw: Callable[[], Figure]) -> None:
    """Writes an SVG without indentation, and with two decimal places in place of six."""
    svg = io.StringIO()
    with mpl.rc_context(STYLE):
        draw().savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    path.write_text(re.sub(r"\s*\n\s*", "\n", re.sub(r"(\.\d\d)\d+", r"\1", svg.getvalue())))
