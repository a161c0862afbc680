"""VECC_SEEDS=1000:21000 runs more programs than the default few."""

import os
import subprocess
from random import Random

import pytest
import vecc
from random_programs.calls import check_call
from random_programs.programs import Program

SEEDS = range(*map(int, os.environ.get("VECC_SEEDS", "0:100").split(":")))


@pytest.fixture(autouse=True)
def _no_budget_afterwards():
    yield
    vecc.set_launch_budget(0)


def check(seed, device, load):
    random = Random(seed)
    program = Program(random)
    print(program.source)  # pytest shows it after a failure.
    function = load(program.source).f
    for _ in range(2):
        check_call(random, program, function, device)
        vecc.set_launch_budget(1e-5, device)  # The second call is cut into short launches.


@pytest.mark.parametrize("seed", SEEDS)
def test_on_demand(device, seed):
    check(seed, device, vecc.compile)


@pytest.mark.parametrize("seed", SEEDS)
def test_ahead_of_time(gpu, command, seed, tmp_path):
    def load(source):
        (tmp_path / "f.vec").write_text(source)
        subprocess.run([command, "f.vec", "-o", "f.ptx"], cwd=tmp_path, check=True)
        return vecc.load(tmp_path / "f.ptx")

    check(seed, "cuda", load)
