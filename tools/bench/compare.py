#!/usr/bin/env python3
"""Times vecc beside CUB, PyTorch, torch.compile, JAX, CuPy and numba-cuda, in one run.

All start and compile at once. Then they take turns, row by row, so each is timed with the device
and its memory to itself. The Python peers come from this interpreter's environment; one that is
missing or fails is reported and the rest go on. The status is 1 if vecc fails or is wrong.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import options
from contenders import PEERS, Contender, Settings, started
from report import Row, failures, heading
from workloads import FULL_LENGTH, WORKLOADS, Workload, load_workloads


def make_parser() -> argparse.ArgumentParser:
    parser = options.make_parser(__doc__, PEERS, start_timeout=150, row_timeout=20)
    add = parser.add_argument
    add(
        "rows",
        nargs="*",
        default=["*"],
        help="names, patterns like 'row_*', maps, reductions, small or host",
    )
    add("--max-length", type=int, default=FULL_LENGTH, help="shorten every axis, for a trial")
    return parser


def choose_workloads(patterns: list[str], max_length: int) -> list[Workload]:
    def matches(pattern: str, workload: Workload) -> bool:
        return pattern == workload.group or fnmatch(workload.name, pattern)

    known = load_workloads(WORKLOADS, max_length)
    for pattern in patterns:
        if not any(matches(pattern, workload) for workload in known):
            names = ", ".join(workload.name for workload in known)
            raise ValueError(f"no row matches '{pattern}'; there are {names}")
    return [each for each in known if any(matches(pattern, each) for pattern in patterns)]


def time_rows(workloads: list[Workload], vecc: Contender, peers: list[Contender]) -> Iterator[Row]:
    for workload in workloads:
        ours = vecc.time(workload)
        theirs = {peer.name: peer.time(workload) for peer in peers}
        yield Row(workload.name, workload.title, workload.target, ours, theirs)
        if workload.fast:
            ours = vecc.time(workload, "_default")
            yield Row(f"{workload.name}_default", f"{workload.title}, no @fast", None, ours, theirs)


def compare(
    workloads: list[Workload], peer_names: list[str], settings: Settings, output: Path | None
) -> list[Row]:
    start = time.monotonic()
    rows: list[Row] = []
    with started(dict.fromkeys(["vecc", *peer_names], workloads), settings) as (running, versions):
        vecc, *peers = running.values()
        ready = time.monotonic()
        print(heading(peer_names), flush=True)
        for row in time_rows(workloads, vecc, peers):
            rows.append(row)
            print(row.as_line(), flush=True)
            if output:
                results = {"versions": versions, "rows": [each.as_json() for each in rows]}
                output.write_text(json.dumps(results, indent=1) + "\n")
    print(*failures(rows), sep="\n")
    print(f"{ready - start:.0f} s to start, {time.monotonic() - ready:.0f} s to time")
    return rows


def main() -> int:
    parser = make_parser()
    given = parser.parse_args()
    try:
        workloads = choose_workloads(given.rows, given.max_length)
        peers = options.choose_peers(given, PEERS)
    except ValueError as error:
        parser.error(str(error))
    with options.settings(given, WORKLOADS, given.max_length) as settings:
        rows = compare(workloads, peers, settings, given.json)
    return int(any("error" in row.vecc for row in rows))


if __name__ == "__main__":
    sys.exit(main())
