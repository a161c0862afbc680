"""How vecc and each peer are started and asked for a time."""

import math
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from process import Process, Reply
from workloads import Workload

PYTHON_PEERS = {
    "torch": "peers.torch_peer:Eager",
    "compile": "peers.torch_peer:Compiled",
    "jax": "peers.jax_peer:Jax",
    "cupy": "peers.cupy_peer:Cupy",
    "numba": "peers.numba_peer:Numba",
}
PEERS = ["cub", *PYTHON_PEERS]

# Neither changes the kernels. They keep a peer from taking the memory or cores of the others.
SHARING = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "1"}


@dataclass(frozen=True)
class Settings:
    programs: Path
    logs: Path
    module: Path | None
    device: str
    max_length: int
    start_timeout: float
    row_timeout: float


class Contender:
    """One library. Its workloads may be shared among processes, so that they compile at once."""

    def __init__(self, name: str, workloads: list[Workload], settings: Settings) -> None:
        self.name = name
        self._settings = settings
        wanted = (os.cpu_count() or 1) // 3 if name in ("compile", "jax") else 1
        count = max(1, min(wanted, len(workloads)))
        self._shard_of = {workload.name: i % count for i, workload in enumerate(workloads)}
        self._processes = [self._start(i, workloads[i::count]) for i in range(count)]

    def await_start(self) -> Reply:
        greetings = [each.await_greeting(self._settings.start_timeout) for each in self._processes]
        return min(greetings, key=lambda greeting: "version" in greeting)

    def time(self, workload: Workload, suffix: str = "") -> Reply:
        shard = self._shard_of[workload.name]
        process = self._processes[shard]
        if "error" in process.await_greeting(self._settings.start_timeout):
            return process.await_greeting(0)
        request = cub_request(workload) if self.name == "cub" else workload.name + suffix
        reply = process.ask(request, self._settings.row_timeout)
        # After some errors a CUDA context is of no more use.
        if not process.alive or "CUDA" in reply.get("error", ""):
            process.stop()
            self._processes[shard] = self._start(shard, [])
            self.await_start()  # Or its start would disturb the next contender's time.
        return reply

    def stop(self) -> None:
        for process in self._processes:
            process.stop()

    def _start(self, shard: int, to_prepare: list[Workload]) -> Process:
        log = self._settings.logs / f"{self.name}-{shard}.log"
        return Process(self._command(to_prepare), SHARING | dict(os.environ), log)

    def _command(self, to_prepare: list[Workload]) -> list[str]:
        settings = self._settings
        if self.name == "cub":
            return [str(settings.programs / "cub_bench")]
        if self.name == "vecc":
            options = [f"--device={settings.device}", f"--max-length={settings.max_length}"]
            if settings.module:
                options.append(f"--module={settings.module}")
            return [str(settings.programs / "vecc_bench"), "--serve", *options]
        worker = [sys.executable, str(Path(__file__).with_name("worker.py"))]
        peer = [PYTHON_PEERS[self.name], settings.device, str(settings.max_length)]
        return worker + peer + [workload.name for workload in to_prepare]


def cub_request(workload: Workload) -> str:
    *outer, columns = workload.shapes[0]
    words = [workload.operation, workload.type, workload.axis, *workload.range]
    return " ".join(map(str, [*words, math.prod(outer), columns]))
