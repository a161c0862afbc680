"""A contender's process, which may fail or hang without harm to the others."""

import contextlib
import json
import os
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

Reply = dict[str, Any]


class Process:
    """Speaks the protocol of worker.py. It starts at once and prepares in the background."""

    def __init__(self, command: list[str], environment: dict[str, str], log: Path) -> None:
        self.log = log
        self.greeting: Reply | None = None
        self._started = time.monotonic()
        with log.open("a") as errors:
            self._child = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                process_group=0,
            )

    @property
    def alive(self) -> bool:
        return self._child.returncode is None

    def await_greeting(self, timeout: float) -> Reply:
        """Waits until `timeout` seconds after the start."""
        if self.greeting is None:
            self.greeting = self._read(self._started + timeout - time.monotonic())
        return self.greeting

    def ask(self, request: str, timeout: float) -> Reply:
        assert self._child.stdin
        with contextlib.suppress(BrokenPipeError):  # Reading then finds out why.
            self._child.stdin.write(f"{request}\n".encode())
        return self._read(timeout)

    def finish(self, timeout: float) -> None:
        """Lets the process end by itself, until `timeout` seconds after the start."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.communicate(timeout=max(0, self._started + timeout - time.monotonic()))
        self.stop()

    def stop(self) -> None:
        """Ends the process and the compilers that it may have started."""
        if self.alive:
            os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()

    def _read(self, timeout: float) -> Reply:
        assert self._child.stdout
        if not select.select([self._child.stdout], [], [], max(timeout, 0))[0]:
            self.stop()
            return {"error": "timed out"}
        try:
            reply: Reply = json.loads(self._child.stdout.readline())
        except ValueError:
            self.stop()
            last_words = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
            return {"error": f"ended with status {self._child.returncode}: {last_words}"}
        return reply
