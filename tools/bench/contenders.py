"""How vecc and each peer are started and asked for a time."""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from process import Process, Reply
from workloads import Workload

PYTHON_PEERS = {
    "torch": "peers.torch_peer:Eager",
    "compile": "peers.torch_peer:Compiled",
    "tuned": "peers.torch_peer:Tuned",
    "jax": "peers.jax_peer:Jax",
    "cupy": "peers.cupy_peer:Cupy",
    "numba": "peers.numba_peer:Numba",
    "numexpr": "peers.cpu_peers:Numexpr",
    "parallel": "peers.cpu_peers:Parallel",
    "command": "peers.command_peer:Command",
    "array": "peers.vecc_peer:WithArrays",
    "tensor": "peers.vecc_peer:WithTensors",
}
PEERS = ["cub", "module", *PYTHON_PEERS]
CORES_A_PROCESS = {"compile": 3, "tuned": 2, "jax": 4}
"""The peers that compile for each shape, and so are given several processes."""
PREPARING_SHARE = 0.8
"""Of the start timeout, after which a peer stops taking up more to prepare."""

# Neither changes the kernels. They keep a peer from taking the memory or cores of the others.
SHARING = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "1"}


@dataclass(frozen=True)
class Settings:
    programs: Path
    logs: Path
    workloads: Path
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
        workloads = [each for each in workloads if each.suits(name) and name not in each.skip]
        wanted = _cores() // CORES_A_PROCESS[name] if name in CORES_A_PROCESS else 1
        count = max(1, min(wanted, len(workloads)))
        self._shard_of = {workload.name: i % count for i, workload in enumerate(workloads)}
        to_prepare = [] if name in ("vecc", "module") else workloads
        self._processes = [_start(name, i, to_prepare[i::count], settings) for i in range(count)]

    def await_start(self) -> Reply:
        greetings = [each.await_greeting(self._settings.start_timeout) for each in self._processes]
        return max(greetings, key=lambda greeting: "version" in greeting)

    def time(self, workload: Workload, suffix: str = "") -> Reply:
        if not workload.suits(self.name):
            return {}
        if self.name in workload.skip:
            return {"skipped": workload.skip[self.name]}
        shard = self._shard_of[workload.name]
        process = self._processes[shard]
        if "error" in process.await_greeting(self._settings.start_timeout):
            return process.await_greeting(0)
        request = cub_request(workload) if self.name == "cub" else workload.name + suffix
        reply = process.ask(request, self._settings.row_timeout)
        if workload.brief and self.name in CORES_A_PROCESS:
            return reply  # A new process would have nothing compiled.
        # After some errors a CUDA context is of no more use.
        if not process.alive or "CUDA" in reply.get("error", ""):
            process.stop()
            self._processes[shard] = _start(self.name, shard, [], self._settings)
            self.await_start()  # Or its start would disturb the next contender's time.
        return reply

    def stop(self) -> None:
        for process in self._processes:
            process.stop()


@contextlib.contextmanager
def started(
    work: dict[str, list[Workload]], settings: Settings
) -> Iterator[tuple[dict[str, Contender], dict[str, str]]]:
    """Starts the named contenders at once. When all are ready, gives them and their versions."""
    with contextlib.ExitStack() as running:
        contenders = {}
        for name, workloads in work.items():
            contenders[name] = Contender(name, workloads, settings)
            running.callback(contenders[name].stop)
        _fill_kernel_cache([workload for workload in work["vecc"] if workload.brief], settings)
        greetings = {name: each.await_start() for name, each in contenders.items()}
        versions = {name: greeting.get("version", "failed") for name, greeting in greetings.items()}
        print("; ".join(f"{name} {version}" for name, version in versions.items()), flush=True)
        if "error" in greetings["vecc"]:
            sys.exit(f"vecc_bench {greetings['vecc']['error']}")
        yield contenders, versions


def copy_rate(vecc: Contender, copy: Workload) -> float:
    # Twice, since an idle device takes a moment to raise its clocks.
    replies = [vecc.time(copy) for _ in range(2)]
    rates: list[float] = [each["bytes"] / each["seconds"] for each in replies if "seconds" in each]
    return max(rates) if rates else sys.exit(f"the copy failed: {replies[0]['error']}")


def _fill_kernel_cache(workloads: list[Workload], settings: Settings) -> None:
    """Compiles vecc's kernels on every core. Any that are missed compile when they are called."""
    count = min(_cores(), len(workloads))
    with contextlib.ExitStack() as running:
        processes = []
        for i in range(count):
            processes.append(_start("vecc", 1 + i, workloads[i::count], settings))
            running.callback(processes[-1].stop)
        for process in processes:
            process.finish(settings.start_timeout)


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def _start(name: str, shard: int, to_prepare: list[Workload], settings: Settings) -> Process:
    log = settings.logs / f"{name}-{shard}.log"
    path = {"PATH": os.pathsep.join([str(settings.programs), *os.get_exec_path()])}
    return Process(_command(name, to_prepare, settings), SHARING | dict(os.environ) | path, log)


def _command(name: str, to_prepare: list[Workload], settings: Settings) -> list[str]:
    if name == "cub":
        return [str(settings.programs / "cub_bench")]
    names = [workload.name for workload in to_prepare]
    if name in ("vecc", "module"):
        built = settings.programs.parent / "share/vecc/bench_module/workloads.ptx"
        module = built if name == "module" else settings.module
        options = [f"--device={settings.device}", f"--max-length={settings.max_length}"]
        options.append(f"--workloads={settings.workloads}")
        if module:
            options.append(f"--module={module}")
        return [str(settings.programs / "vecc_bench"), "--serve", *options, *names]
    worker = [sys.executable, str(Path(__file__).with_name("worker.py"))]
    seconds = settings.start_timeout * PREPARING_SHARE
    peer = [PYTHON_PEERS[name], settings.device, settings.workloads, settings.max_length, seconds]
    return [*worker, *map(str, peer), *names]


def cub_request(workload: Workload) -> str:
    *outer, columns = workload.shapes[0]
    operation = workload.name if workload.on_host else workload.operation
    words = [operation, workload.type, workload.axis, *workload.range]
    return " ".join(map(str, [*words, math.prod(outer), columns, workload.rows or "none"]))
