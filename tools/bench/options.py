"""The options that compare.py and sweep.py share."""

import argparse
import contextlib
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from contenders import Settings
from workloads import CPU_ONLY

CPU_PEERS = ["torch", "compile", "jax", *CPU_ONLY, "command", "array", "tensor"]


def make_parser(
    description: str | None, peers: list[str], *, start_timeout: float, row_timeout: float
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    # In a build directory or a bundle, the script is in share/vecc/bench. That may be a link,
    # which Python has followed for this module's own path.
    programs = Path(sys.argv[0]).absolute().parent.parent.parent.parent / "bin"
    add = parser.add_argument
    add("--peers", help=f"some of {','.join(peers)}, or none (default: all)")
    add("--json", type=Path, help="write the results here as they come")
    add("--logs", type=Path, help="keep each process's error output in this directory")
    add("--module", type=Path, help="a .ptx or .vec file in place of workloads.vec")
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add(
        "--start-timeout",
        type=float,
        default=start_timeout,
        help="seconds to import and compile (default: %(default)s)",
    )
    add(
        "--row-timeout",
        type=float,
        default=row_timeout,
        help="seconds for one library on one workload (default: %(default)s)",
    )
    add("--programs", type=Path, default=programs, help="where vecc_bench and cub_bench are")
    return parser


def choose_peers(given: argparse.Namespace, known: list[str]) -> list[str]:
    on_cpu = given.device == "cpu"
    able = [peer for peer in known if (peer in CPU_PEERS if on_cpu else peer not in CPU_ONLY)]
    chosen = able if given.peers is None else given.peers.split(",")
    if chosen == ["none"]:
        return []
    if not set(chosen) <= set(able):
        raise ValueError(f"the peers on {given.device} are {','.join(able)}")
    if "cub" in chosen and not (given.programs / "cub_bench").exists():
        print("cub_bench was not built: it needs nvcc and CUB")
        able = [peer for peer in able if peer != "cub"]
    return [peer for peer in able if peer in chosen]


@contextlib.contextmanager
def settings(given: argparse.Namespace, max_length: int) -> Iterator[Settings]:
    if not (given.programs / "vecc_bench").exists():
        sys.exit(f"there is no vecc_bench in {given.programs}; use tools/dev")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the workers are stopped too.
    with tempfile.TemporaryDirectory() as scratch:
        logs = given.logs or Path(scratch)
        logs.mkdir(parents=True, exist_ok=True)
        yield Settings(
            programs=given.programs,
            logs=logs,
            workloads=Path(scratch, "workloads.json"),
            module=given.module,
            device=given.device,
            max_length=max_length,
            start_timeout=given.start_timeout,
            row_timeout=given.row_timeout,
        )
