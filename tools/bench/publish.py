#!/usr/bin/env python3
"""Puts the JSON of compare.py into the manual, and draws ratios.svg from the page's tables.

A table lies between <!-- GROUP... --> and <!-- end -->, and stays as it is if the JSON has none of
its rows. Where files have the same row, the last counts. It needs matplotlib, and no GPU.
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from charts import BLUE, GREEN, INK, RED, TITLES, save_chart
from report import NOISE
from workloads import INTERFACES

Row = dict[str, Any]
Work = dict[str, Row]
"""The rows of one workload, by their interface."""

MARKED = re.compile(r"<!-- ([a-z ]+) -->(.*?)<!-- end -->", re.DOTALL)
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
        "Fastest peer, µs": f"{TITLES[peer]} {microseconds(row['peers'][peer])}" if peer else "",
    } | {title: ratio_cell(work.get(interface)) for interface, title in RATIOS.items()}


def table(works: list[Work]) -> str:
    rows = [cells_of(work) for work in works]
    titles = [title for title in rows[0] if any(row[title] for row in rows)]
    lines = [titles, ["---", *["--:"] * (len(titles) - 1)]]
    lines += [[row[title] for title in titles] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def ratios_in(page: str, group: str) -> list[tuple[str, float]]:
    """The titles and C++ ratios in the table that holds a group."""
    text = next(body for groups, body in MARKED.findall(page) if group in groups.split())
    lines = [re.split(r" *\| *", line) for line in text.splitlines() if line.startswith("|")]
    rows = [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]
    ratios = [(row["Workload"], row["C++"].strip("*")) for row in rows]
    return [(title.replace("`", ""), float(ratio)) for title, ratio in ratios if ratio]


def draw_bars(axes: Any, title: str, bars: dict[str, list[float]]) -> None:
    """Each label has one bar, or several thin ones."""
    for place, ratios in enumerate(bars.values()):
        height = 0.8 / len(ratios)
        for i, ratio in enumerate(ratios):
            colour = RED if is_loss(ratio) else BLUE if ratio < 2 else GREEN
            middle = place - 0.4 + (i + 0.5) * height
            axes.barh(middle, ratio - 1, 0.85 * height, left=1, color=colour)
            axes.text(1.06 * max(ratio, 1), middle, f"{ratio:.3g}", fontsize=7, va="center")
    axes.axvline(1, color=INK, linewidth=0.6)
    axes.set(xscale="log", xlim=(0.4, 60), ylim=(len(bars) - 0.5, -0.5), title=title)
    axes.minorticks_off()
    axes.set_xticks([0.5, 1, 2, 5, 10, 30], ["0.5", "1", "2", "5", "10", "30"])
    axes.set_yticks(range(len(bars)), list(bars), fontsize=8)


def draw(page: str) -> Figure:
    calls = {title: [ratio] for title, ratio in ratios_in(page, "maps") + ratios_in(page, "host")}
    jobs: dict[str, list[float]] = {}
    for title, ratio in ratios_in(page, "jobs"):
        jobs.setdefault(title.rpartition(", ")[0], []).append(ratio)
    panels = {"Calls": calls} | ({"Jobs, from small to large": jobs} if jobs else {})
    figure = Figure(figsize=(3 + 4 * len(panels), 6.5), layout="constrained")
    grid = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, bars) in zip(grid, panels.items(), strict=True):
        draw_bars(axes, title, bars)
    figure.suptitle("The fastest peer's time over vecc's", fontsize=11)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("json", type=Path, nargs="*")
    given = parser.parse_args()
    works: dict[str, Work] = {}
    for path in given.json:
        for row in json.loads(path.read_text())["rows"]:
            if row["interface"] == "vecc":
                works[row["workload"]["name"]] = {}
            works[row["workload"]["name"]][row["interface"]] = row

    def filled(marks: re.Match[str]) -> str:
        groups = marks[1].split()
        chosen = [work for work in works.values() if work["vecc"]["workload"]["group"] in groups]
        return f"<!-- {marks[1]} -->\n\n{table(chosen)}\n<!-- end -->" if chosen else marks[0]

    page = MARKED.sub(filled, given.page.read_text())
    given.page.write_text(page)
    save_chart(given.page.with_name("ratios.svg"), lambda: draw(page))


if __name__ == "__main__":
    main()
