"""Times one Python peer for compare.py.

Like vecc_bench --serve and cub_bench, it prints {"version": ...} when it is ready. It then answers
each line of standard input with {"seconds": ...}, {"error": ...}, or {} for a workload that the
library does not suit.

usage: worker.py MODULE:CLASS DEVICE MAX_LENGTH [WORKLOAD_TO_PREPARE...]
"""

import gc
import json
import os
import pkgutil
import statistics
import sys
import time
import traceback

from peers.peer import Peer
from workloads import Workload, load_workloads

BATCH_SECONDS = 0.02
SLOW_SECONDS = 0.05


def seconds_per_call(peer: Peer, workload: Workload) -> float | None:
    """The median of five batches that are synchronised at both ends, or one very slow call."""
    function = peer.function(workload)
    if function is None:
        return None
    inputs = peer.inputs(workload)

    def time_batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            function(*inputs)
        peer.wait(function(*inputs))
        return (time.perf_counter() - start) / calls

    time_batch(1)  # Compiles, tunes and grows the memory pool.
    single = time_batch(1)
    if single > SLOW_SECONDS:
        return single
    calls = max(1, int(BATCH_SECONDS / single))
    return statistics.median(time_batch(calls) for _ in range(5))


def answer(peer: Peer, workload: Workload) -> dict[str, object]:
    try:
        seconds = seconds_per_call(peer, workload)
    except Exception as error:
        traceback.print_exc()
        return {"error": f"{type(error).__name__}: {error}"}
    return {} if seconds is None else {"seconds": seconds}


def main(peer_class: str, device: str, max_length: str, *to_prepare: str) -> None:
    # Whatever the libraries print goes to the log, and not into the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    workloads = {workload.name: workload for workload in load_workloads(int(max_length))}
    peer: Peer = pkgutil.resolve_name(peer_class)(device)
    for name in to_prepare:
        try:
            peer.prepare(workloads[name])
        except Exception:
            traceback.print_exc()  # If it matters, it fails again when it is timed.
        peer.release_memory()
    gc.freeze()  # Keeps the collections below, and any during a batch, short.
    print(json.dumps({"version": peer.version}), file=answers)
    for line in sys.stdin:
        reply = answer(peer, workloads[line.strip()])
        gc.collect()
        peer.release_memory()
        print(json.dumps(reply), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
