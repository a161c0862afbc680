"""The vecc command, which times a call on .npy files by itself."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from peers.peer import host_inputs
from workloads import WORKLOADS, Workload


class Command:
    def __init__(self, device: str) -> None:
        self.version = subprocess.check_output(["vecc", "--version"], text=True).split()[-1]
        self.device = device

    def seconds(self, workload: Workload) -> float:
        with tempfile.TemporaryDirectory() as folder:
            files = [str(Path(folder, f"{i}.npy")) for i in range(len(workload.shapes))]
            for file, array in zip(files, host_inputs(workload), strict=True):
                np.save(file, array)
            call = [str(WORKLOADS.with_suffix(".vec")), workload.operation, *files]
            words = ["vecc", "bench", *call, "--device", self.device]
            report = subprocess.check_output(words, text=True)
        return float(re.findall(r"(\S+) µs a call", report)[0]) / 1e6

    def prepare(self, workload: Workload) -> None:
        """Each call has a process of its own."""

    def release_memory(self) -> None:
        """It went with the process."""
