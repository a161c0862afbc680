#!/usr/bin/env python3
"""Puts the JSON of compare.py into the manual: a table between each pair of <!-- GROUP... --> and
<!-- end --> lines, and ratios.svg beside the page. It needs matplotlib, and no GPU.

Where files have the same row, the last counts.
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from charts import BLUE, GREEN, INK, RED, save_chart
from jobs import JOBS, SIZES
from report import NOISE
from workloads import INTERFACES

Row = dict[str, Any]
Work = dict[str, Row]
"""The rows of one workload, by their interface."""

PEERS = {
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
RATIOS = {"vecc": "C++"} | INTERFACES


def microseconds(reply: Row) -> str:
    time = reply["seconds"] * 1e6
    return f"{time:,.{1 if time < 100 else 0}f}"


def is_loss(ratio: float) -> bool:
    return round(ratio, 2) < 1 - NOISE


def ratio_cell(row: Row | None) -> str:
    if row is None or row["ratio"] is None:
        return ""
    text = f"{row['ratio']:.{2 if row['ratio'] < 10 else 1}f}"
    return f"**{text}**" if is_loss(row["ratio"]) else text


def cells_of(work: Work) -> dict[str, str]:
    row = work["vecc"]
    peer = row["fastest"]
    return {
        "Workload": row["workload"]["title"].replace("*", "×"),
        "µs": microseconds(row["vecc"]),
        "Of copy": f"{row['share']:.0%}" if row["share"] >= 0.1 else "",
        "Fastest peer, µs": f"{PEERS[peer]} {microseconds(row['peers'][peer])}" if peer else "",
    } | {title: ratio_cell(work.get(interface)) for interface, title in RATIOS.items()}


def table(works: list[Work]) -> str:
    rows = [cells_of(work) for work in works]
    titles = [title for title in rows[0] if any(row[title] for row in rows)]
    lines = [titles, ["---", *["--:"] * (len(titles) - 1)]]
    lines += [[row[title] for title in titles] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def in_groups(works: dict[str, Work], groups: list[str]) -> list[Work]:
    return [work for work in works.values() if work["vecc"]["workload"]["group"] in groups]


def draw_bars(axes: Any, title: str, bars: dict[str, list[float]]) -> None:
    """Each label has one bar, or several thin ones."""
    for place, ratios in enumerate(bars.values()):
        height = 0.8 / len(ratios)
        for i, ratio in enumerate(ratios):
            colour = RED if is_loss(ratio) else BLUE if ratio < 2 else GREEN
            middle = place - 0.4 + (i + 0.5) * height
            axes.barh(middle, ratio - 1, 0.85 * height, left=1, color=colour)
            axes.text(1.06 * max(ratio, 1), middle, f"{ratio:.2f}", fontsize=7, va="center")
    axes.axvline(1, color=INK, linewidth=0.6)
    axes.set(xscale="log", xlim=(0.4, 60), ylim=(len(bars) - 0.5, -0.5), title=title)
    axes.minorticks_off()
    axes.set_xticks([0.5, 1, 2, 5, 10, 30], ["0.5", "1", "2", "5", "10", "30"])
    axes.set_yticks(range(len(bars)), list(bars), fontsize=8)


def draw(works: dict[str, Work]) -> Figure:
    calls = [
        work["vecc"] for work in in_groups(works, ["maps", "reductions", "scans", "small", "host"])
    ]
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_bars(
        left, "Calls", {row["workload"]["title"]: [row["ratio"]] for row in calls if row["ratio"]}
    )
    jobs = {
        job.title: [works[job.workload(size).name]["vecc"]["ratio"] for size in SIZES]
        for job in JOBS
    }
    draw_bars(right, "Jobs: small, middling, large", jobs)
    figure.suptitle("The fastest peer's time over vecc's, from C++", fontsize=11)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("json", type=Path, nargs="+")
    given = parser.parse_args()
    works: dict[str, Work] = {}
    for path in given.json:
        for row in json.loads(path.read_text())["rows"]:
            if row["interface"] == "vecc":
                works[row["workload"]["name"]] = {}
            works[row["workload"]["name"]][row["interface"]] = row

    def filled(marks: re.Match[str]) -> str:
        return f"<!-- {marks[1]} -->\n\n{table(in_groups(works, marks[1].split()))}\n<!-- end -->"

    marked = re.compile(r"<!-- ([a-z ]+) -->.*?<!-- end -->", re.DOTALL)
    given.page.write_text(marked.sub(filled, given.page.read_text()))
    save_chart(given.page.with_name("ratios.svg"), lambda: draw(works))


if __name__ == "__main__":
    main()
