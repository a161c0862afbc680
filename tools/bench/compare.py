#!/usr/bin/env python3
"""Times vecc beside CUB, PyTorch, torch.compile, JAX, CuPy and numba-cuda, in one run.

All start and compile at once. Then they take turns, row by row, so each is timed with the device
and its memory to itself. The Python peers come from this interpreter's environment; one that is
missing or fails is reported and the rest go on. The status is 1 if vecc fails or is wrong.
"""

import argparse
import contextlib
import json
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from contenders import PEERS, Contender, Settings
from report import Row, failures, heading
from workloads import FULL_LENGTH, Workload, load_workloads


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    # In a build directory or a bundle, this file is share/vecc/bench/compare.py.
    programs = Path(__file__).absolute().parent.parent.parent.parent / "bin"
    add = parser.add_argument
    add(
        "rows",
        nargs="*",
        default=["*"],
        help="names, patterns like 'row_*', maps, reductions or small",
    )
    add("--peers", help=f"some of {','.join(PEERS)}, or none (default: all)")
    add("--json", type=Path, help="write the results here, after every row")
    add("--logs", type=Path, help="keep each process's error output in this directory")
    add("--module", type=Path, help="a .ptx or .vec file in place of workloads.vec")
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add("--max-length", type=int, default=FULL_LENGTH, help="shorten every axis, for a trial")
    add("--start-timeout", type=float, default=150, help="seconds to import and compile")
    add("--row-timeout", type=float, default=20, help="seconds for one peer on one row")
    add("--programs", type=Path, default=programs, help="where vecc_bench and cub_bench are")
    return parser


def choose_workloads(patterns: list[str], max_length: int) -> list[Workload]:
    def matches(pattern: str, workload: Workload) -> bool:
        return pattern == workload.group or fnmatch(workload.name, pattern)

    known = load_workloads(max_length)
    for pattern in patterns:
        if not any(matches(pattern, workload) for workload in known):
            names = ", ".join(workload.name for workload in known)
            raise ValueError(f"no row matches '{pattern}'; there are {names}")
    return [each for each in known if any(matches(pattern, each) for pattern in patterns)]


def choose_peers(listed: str | None, device: str) -> list[str]:
    able = PEERS if device == "cuda" else ["torch", "compile", "jax"]
    if listed is None:
        return able
    chosen = [] if listed == "none" else listed.split(",")
    if not set(chosen) <= set(able):
        raise ValueError(f"the peers on {device} are {','.join(able)}")
    return [peer for peer in able if peer in chosen]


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
    started = time.monotonic()
    rows: list[Row] = []
    with contextlib.ExitStack() as running:
        contenders = []
        for name in ["vecc", *peer_names]:
            contenders.append(Contender(name, workloads, settings))
            running.callback(contenders[-1].stop)
        greetings = {each.name: each.await_start() for each in contenders}
        versions = {name: greeting.get("version", "failed") for name, greeting in greetings.items()}
        print("; ".join(f"{name} {version}" for name, version in versions.items()))
        if "error" in greetings["vecc"]:
            sys.exit(f"vecc_bench {greetings['vecc']['error']}")
        ready = time.monotonic()
        print(heading(peer_names), flush=True)
        for row in time_rows(workloads, contenders[0], contenders[1:]):
            rows.append(row)
            print(row.as_line(), flush=True)
            if output:
                results = {"versions": versions, "rows": [each.as_json() for each in rows]}
                output.write_text(json.dumps(results, indent=1) + "\n")
    print(*failures(rows), sep="\n")
    print(f"{ready - started:.0f} s to start, {time.monotonic() - ready:.0f} s to time")
    return rows


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    try:
        workloads = choose_workloads(options.rows, options.max_length)
        peers = choose_peers(options.peers, options.device)
    except ValueError as error:
        parser.error(str(error))
    if not (options.programs / "vecc_bench").exists():
        parser.error(f"there is no vecc_bench in {options.programs}; use tools/dev bench")
    if "cub" in peers and not (options.programs / "cub_bench").exists():
        print("cub_bench was not built: it needs nvcc and CUB")
        peers = [peer for peer in peers if peer != "cub"]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the workers are stopped too.
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(
            programs=options.programs,
            logs=options.logs or Path(scratch),
            module=options.module,
            device=options.device,
            max_length=options.max_length,
            start_timeout=options.start_timeout,
            row_timeout=options.row_timeout,
        )
        settings.logs.mkdir(parents=True, exist_ok=True)
        rows = compare(workloads, peers, settings, options.json)
    return int(any("error" in row.vecc for row in rows))


if __name__ == "__main__":
    sys.exit(main())
