#!/usr/bin/env python3
"""Times reductions and a layer norm over many shapes, as shares of the device's copy rate.

All start and compile at once. Then vecc is timed and checked on every point, and each peer in turn
is timed on some of the lengths, until its part of --peer-seconds is spent. What a peer skips is
recorded. plot_sweep.py draws the JSON. The status is 1 if vecc fails or is wrong.
"""

import argparse
import itertools
import math
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import options
from contenders import CORES_A_PROCESS, Contender, Settings, copy_rate, started
from sweep_points import AXES, FUNCTIONS, ITEM_SIZES, LENGTHS, Point, copy_workload
from sweep_results import Results
from workloads import FULL_LENGTH, save_workloads

# The quickest come first, since time that one leaves goes to the rest.
PEERS = ["jax", "torch", "compile", "cupy"]
# Coarse before fine, so that a peer which runs out of time still spans the range.
EAGER_LENGTHS = [1000, 1_000_003, 3, 37, 20_011, 10**7, 200, 131_072, 10, 4096, 1, 2**26]
# But here the longest come last: tuning a slow kernel could take all of the peer's time.
COMPILED_LENGTHS = [1000, 3, 20_011, 37, 131_072, 200, 1_000_003, 10**7]


def make_parser() -> argparse.ArgumentParser:
    parser = options.make_parser(__doc__, PEERS, start_timeout=55, row_timeout=10)
    add = parser.add_argument
    for flag, known in [("--functions", FUNCTIONS), ("--types", ITEM_SIZES), ("--layouts", AXES)]:
        add(flag, type=some_of(known), default=list(known), help=f"some of {','.join(known)}")
    add("--lengths", type=lengths, help="such as 3,1000, for vecc and the peers alike")
    add("--bytes", type=float, default=1e9, help="of a point's input and results (default: 1e9)")
    add("--peer-seconds", type=float, default=65, help="to time all peers (default: %(default)s)")
    return parser


def some_of(known: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(known):
            raise argparse.ArgumentTypeError(f"choose from {','.join(known)}")
        return [each for each in known if each in text.split(",")]

    return parse


def lengths(text: str) -> list[int]:
    chosen = sorted({int(word) for word in text.split(",")})
    if chosen[0] < 1:
        raise ValueError(text)
    return chosen


def choose_points(given: argparse.Namespace) -> list[Point]:
    size = int(given.bytes)
    fitting = [length for length in given.lengths or LENGTHS if length <= size // 10]
    if not fitting:
        raise ValueError("--bytes must be at least ten times a length")
    grid = itertools.product(given.layouts, given.functions, given.types, fitting)
    return [Point(function, type_, layout, n, size) for layout, function, type_, n in grid]


def points_for(peer: str, points: list[Point], chosen_lengths: list[int] | None) -> list[Point]:
    compiles = peer in CORES_A_PROCESS
    wanted = chosen_lengths or (COMPILED_LENGTHS if compiles else EAGER_LENGTHS)
    able = [point for point in points if point.type == "f32" or not compiles]
    return [point for length in wanted for point in able if point.length == length]


def time_points(
    contender: Contender, points: list[Point], seconds: float, results: Results, output: Path | None
) -> None:
    start = saved = time.monotonic()
    for point in points:
        in_time = time.monotonic() - start < seconds
        reply = contender.time(point.workload) if in_time else {"skipped": "out of time"}
        results.replies.setdefault(point, {})[contender.name] = reply
        if output and (time.monotonic() - saved > 1 or point == points[-1]):
            results.save(output)
            saved = time.monotonic()
    contender.stop()  # Leaves its memory to the rest.
    if contender.name == "vecc":
        print(results.table())
    print(results.summary(contender.name))
    print(f"  {time.monotonic() - start:.0f} s to time", flush=True)


def sweep(work: dict[str, list[Point]], given: argparse.Namespace, settings: Settings) -> Results:
    start = time.monotonic()
    workloads = {name: [point.workload for point in points] for name, points in work.items()}
    copy = copy_workload(int(given.bytes))
    workloads["vecc"].append(copy)
    save_workloads(settings.workloads, workloads["vecc"])
    with started(workloads, settings) as (running, versions):
        print(f"{time.monotonic() - start:.0f} s to start", flush=True)
        vecc, *peers = running.values()
        results = Results(versions, copy_rate(vecc, copy))
        time_points(vecc, work["vecc"], math.inf, results, given.json)
        deadline = time.monotonic() + given.peer_seconds
        for done, peer in enumerate(peers):
            seconds = (deadline - time.monotonic()) / (len(peers) - done)
            time_points(peer, work[peer.name], seconds, results, given.json)
    return results


def main() -> int:
    parser = make_parser()
    given = parser.parse_args()
    try:
        points = choose_points(given)
        peers = options.choose_peers(given, PEERS)
    except ValueError as error:
        parser.error(str(error))
    if given.json:
        given.json.parent.mkdir(parents=True, exist_ok=True)
    work = {"vecc": points} | {
        peer: some for peer in peers if (some := points_for(peer, points, given.lengths))
    }
    with options.settings(given, FULL_LENGTH) as settings:
        results = sweep(work, given, settings)
    return int(any("error" in replies["vecc"] for replies in results.replies.values()))


if __name__ == "__main__":
    sys.exit(main())
