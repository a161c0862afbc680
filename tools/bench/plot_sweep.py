#!/usr/bin/env python3
"""Draws the JSON of sweep.py as an SVG. It needs matplotlib, and neither vecc nor a GPU."""

import argparse
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from charts import AMBER, BLUE, GREEN, INK, PURPLE, RED, TITLES, save_chart
from sweep_points import Point
from sweep_results import GOOD, POOR, Results

COLOURS = {"vecc": BLUE, "torch": AMBER, "compile": RED, "jax": PURPLE, "cupy": GREEN}
FUNCTIONS = {"stats": "4 statistics", "layer_norm": "layer norm"}
LAYOUTS = {"rows": "Along rows", "columns": "Down columns", "middle": "Along a middle axis"}
TICKS = {1: "1", 100: "100", 10**4: "10k", 10**6: "1M", 10**8: "100M"}
CEILING = 1.15


def line_style(contender: str) -> dict[str, Any]:
    ours = contender == "vecc"
    return {"color": COLOURS[contender], "linewidth": 1.8 if ours else 1, "zorder": 3 + ours}


def draw_panel(axes: Any, points: list[Point], shares: dict[str, dict[Point, float]]) -> None:
    for level in (POOR, GOOD):
        axes.axhline(level, color=INK, linewidth=0.5, linestyle=":")
    for contender, share in shares.items():
        if timed := [point for point in points if point in share]:
            axes.plot(
                [point.length for point in timed],
                [min(share[point], CEILING) for point in timed],
                marker="." if len(timed) == 1 else "",
                clip_on=False,
                **line_style(contender),
            )
    axes.set(xscale="log", xlim=(1, max(TICKS)), ylim=(0, CEILING))
    axes.minorticks_off()
    axes.set_xticks(list(TICKS), list(TICKS.values()))
    axes.set_yticks([0, POOR, GOOD], ["0", f"{POOR:.0%}", f"{GOOD:.0%}"], fontsize=7)
    axes.label_outer()


def draw(results: Results) -> Figure:
    # Where a peer was too slow to time in full, it gets the most that it could have reached.
    shares = {
        name: share
        for name in COLOURS
        if (share := results.shares(name, "least_seconds") | results.shares(name))
    }
    rows = list(dict.fromkeys((point.function, point.type) for point in results.replies))
    layouts = list(dict.fromkeys(point.layout for point in results.replies))
    figure = Figure(figsize=(9, 1.2 + 0.95 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), len(layouts), squeeze=False)
    for (function, type_), panels in zip(rows, grid, strict=True):
        for layout, axes in zip(layouts, panels, strict=True):
            key = (function, type_, layout)
            points = [
                each for each in results.replies if (each.function, each.type, each.layout) == key
            ]
            draw_panel(axes, points, shares)
        panels[0].set_ylabel(f"{FUNCTIONS.get(function, function)}\n{type_}")
    for layout, axes in zip(layouts, grid[0], strict=True):
        axes.set_title(LAYOUTS[layout], fontsize=10)
    figure.supxlabel("Length of the reduced axis", fontsize=10)
    device = results.versions["vecc"].partition(" on ")[2]
    figure.legend(
        handles=[Line2D([], [], label=TITLES[name], **line_style(name)) for name in shares],
        title=f"Share of the copy rate, {results.copy_rate / 1e9:,.0f} GB/s on {device}",
        title_fontsize=11,
        loc="outside upper center",
        ncols=len(shares),
        frameon=False,
    )
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("svg", type=Path)
    given = parser.parse_args()
    save_chart(given.svg, lambda: draw(Results.load(given.json)))


if __name__ == "__main__":
    main()
