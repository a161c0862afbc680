"""Times one Python peer for compare.py or sweep.py.

Like vecc_bench --serve and cub_bench, it prints {"version": ...} when it is ready. It then answers
each line of standard input with {"seconds": ...}, {"error": ...}, {"skipped": why}, or {} for a
workload that the library does not suit.

usage: worker.py MODULE:CLASS DEVICE WORKLOADS.json MAX_LENGTH SECONDS [WORKLOAD_TO_PREPARE...]

It starts to prepare no workload later than SECONDS after its own start.
"""

import gc
import json
import math
import os
import pkgutil
import statistics
import sys
import time
import traceback
from pathlib import Path

from peers.command_peer import Command
from peers.peer import Array, Function, Peer, host_arrays
from process import Reply
from workloads import Workload, load_workloads

# Batches, the seconds of each, and the seconds from which one call is enough.
THOROUGH = (5, 0.02, 0.05)
BRIEF = (3, 0.003, 0.003)
ON_HOST = (5, 0.02, math.inf)  # Page faults make single calls uneven.

TRIAL_PARTS = 16
HOPELESS_SECONDS = 0.01
"""For the trial on one part. A GPU could copy all of a 1 GB workload 30 times over."""


def time_batch(peer: Peer, function: Function, inputs: list[Array], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls - 1):
        function(*inputs)
    peer.wait(function(*inputs))
    return (time.perf_counter() - start) / calls


def seconds_per_call(peer: Peer, function: Function, workload: Workload) -> float:
    """The median of batches that are synchronised at both ends, or one slow call."""
    pace = ON_HOST if workload.on_host else BRIEF if workload.brief else THOROUGH
    batches, batch_seconds, slow_seconds = pace
    inputs = host_arrays(workload) if workload.on_host else peer.inputs(workload)
    time_batch(peer, function, inputs, 1)  # Compiles, tunes and grows the memory pool.
    single = time_batch(peer, function, inputs, 1)
    if single > slow_seconds:
        return single
    calls = max(1, int(batch_seconds / single))
    return statistics.median(time_batch(peer, function, inputs, calls) for _ in range(batches))


def trial_seconds(peer: Peer, function: Function, workload: Workload) -> float:
    """Times a part, since the whole can take a library seconds."""
    inputs = peer.inputs(workload.divided(TRIAL_PARTS))
    first = time_batch(peer, function, inputs, 1)
    # The first call may have compiled.
    return first if first <= HOPELESS_SECONDS else time_batch(peer, function, inputs, 1)


def answer(peer: Peer | Command, workload: Workload, *, prepared: bool) -> Reply:
    if isinstance(peer, Command):
        return {"seconds": peer.seconds(workload)}
    if not prepared and (peer.tunes or (workload.brief and peer.compiles_each_shape)):
        return {"skipped": "not compiled beforehand"}
    function = peer.host_add(workload) if workload.on_host else peer.function(workload)
    if function is None:
        return {}
    if workload.brief and not peer.compiles_each_shape:
        trial = trial_seconds(peer, function, workload)
        if trial > HOPELESS_SECONDS:
            return {"skipped": "too slow on a part", "least_seconds": trial}
    return {"seconds": seconds_per_call(peer, function, workload)}


def main(
    peer_class: str, device: str, path: str, max_length: str, seconds: str, *to_prepare: str
) -> None:
    deadline = time.monotonic() + float(seconds)
    # Whatever the libraries print goes to the log, and not into the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    workloads = {each.name: each for each in load_workloads(Path(path), int(max_length))}
    peer: Peer | Command = pkgutil.resolve_name(peer_class)(device)
    prepared = set()
    for name in to_prepare:
        if time.monotonic() > deadline:
            break
        if workloads[name].on_host:
            continue
        prepared.add(name)
        try:
            peer.prepare(workloads[name])
            peer.release_memory()
        except Exception as error:
            traceback.print_exc()  # If it matters, it fails again when it is timed.
            if "CUDA" in str(error):
                # The context may be of no more use, so start again without this workload.
                os.dup2(answers.fileno(), sys.stdout.fileno())
                others = [each for each in to_prepare if each != name]
                left = str(deadline - time.monotonic())
                command = [sys.argv[0], peer_class, device, path, max_length, left, *others]
                os.execv(sys.executable, [sys.executable, *command])
    gc.freeze()  # Keeps the collections below, and any during a batch, short.
    print(json.dumps({"version": peer.version}), file=answers)
    for line in sys.stdin:
        name = line.strip()
        try:
            reply = answer(peer, workloads[name], prepared=name in prepared)
        except Exception as error:
            traceback.print_exc()
            reply = {"error": f"{type(error).__name__}: {error}"}
        gc.collect()
        peer.release_memory()
        print(json.dumps(reply), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
