#!/usr/bin/env python3
"""Times vecc beside CUB, PyTorch, torch.compile, JAX, CuPy and numba-cuda, in one run.

All start and compile at once. Then they take turns, row by row, so each is timed with the device
and its memory to itself. The Python peers come from this interpreter's environment; one that is
missing or fails is reported and the rest go on. Among --peers, "tuned" is torch.compile's
max-autotune mode. "module", "command", "array" and "tensor" are vecc's other interfaces, and get
rows of their own. The cpu rows need --device cpu.
The status is 1 if vecc fails or is wrong.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import options
from contenders import PEERS, Contender, Settings, copy_rate, started
from jobs import JOBS, SIZES
from report import Row, Target, failures, heading, target_for
from workloads import FULL_LENGTH, INTERFACES, WORKLOADS, Workload, load_workloads, save_workloads


def make_parser() -> argparse.ArgumentParser:
    parser = options.make_parser(__doc__, PEERS, start_timeout=150, row_timeout=20)
    add = parser.add_argument
    add(
        "rows",
        nargs="*",
        default=["*"],
        help="names, patterns like 'row_*', maps, reductions, scans, small, jobs, host or cpu",
    )
    add("--max-length", type=int, default=FULL_LENGTH, help="shorten every axis, for a trial")
    return parser


def choose_workloads(patterns: list[str], known: list[Workload]) -> list[Workload]:
    def matches(pattern: str, workload: Workload) -> bool:
        return pattern == workload.group or fnmatch(workload.name, pattern)

    for pattern in patterns:
        if not any(matches(pattern, workload) for workload in known):
            names = ", ".join(workload.name for workload in known)
            raise ValueError(f"no row matches '{pattern}'; there are {names}")
    return [each for each in known if any(matches(pattern, each) for pattern in patterns)]


def time_rows(
    workloads: list[Workload], vecc: Contender, peers: list[Contender], limit: float
) -> Iterator[Row]:
    for workload in workloads:
        ours = vecc.time(workload)
        theirs = {peer.name: peer.time(workload) for peer in peers}
        others = {name: theirs.pop(name, {}) for name in INTERFACES}
        row = Row(workload, "vecc", target_for(workload, theirs), ours, theirs, limit)
        yield row
        for interface, reply in others.items():
            if reply:
                yield row.through(interface, reply)
        if workload.fast:
            plain = replace(
                workload, name=f"{workload.name}_default", title=f"{workload.title}, no @fast"
            )
            yield Row(plain, "vecc", Target(), vecc.time(workload, "_default"), theirs, limit)


def compare(
    workloads: list[Workload],
    copy: Workload,
    peer_names: list[str],
    settings: Settings,
    output: Path | None,
) -> list[Row]:
    start = time.monotonic()
    rows: list[Row] = []
    needed = [name for name in peer_names if any(each.suits(name) for each in workloads)]
    work = {"vecc": [copy, *workloads]} | dict.fromkeys(needed, workloads)
    save_workloads(settings.workloads, work["vecc"])
    with started(work, settings) as (running, versions):
        vecc, *peers = running.values()
        ready = time.monotonic()
        limit = copy_rate(vecc, copy)
        print(heading([name for name in needed if name not in INTERFACES], limit), flush=True)
        for row in time_rows(workloads, vecc, peers, limit):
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
    known = {each.name: each for each in load_workloads(WORKLOADS, given.max_length)}
    jobs = [job.workload(size).shortened(given.max_length) for job in JOBS for size in SIZES]
    known |= {each.name: each for each in jobs}
    copy = known.pop("copy")
    try:
        able = [each for each in known.values() if given.device == "cpu" or each.group != "cpu"]
        workloads = choose_workloads(given.rows, able)
        peers = options.choose_peers(given, PEERS)
    except ValueError as error:
        parser.error(str(error))
    with options.settings(given, given.max_length) as settings:
        rows = compare(workloads, copy, peers, settings, given.json)
    return int(any("error" in row.vecc for row in rows))


if __name__ == "__main__":
    sys.exit(main())
