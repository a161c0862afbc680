"""Writes first inputs for each fuzzer.

usage: seeds.py FOLDER VECC_COMMAND
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
folder, command = Path(sys.argv[1]), sys.argv[2]
for name in ("source", "npy", "manifest"):
    (folder / name).mkdir(parents=True, exist_ok=True)

files = [*ROOT.glob("tests/cases/*/*.vec"), *ROOT.glob("examples/*.vec")]
paragraphs = [
    each for file in files for each in re.sub("#.*\n", "", file.read_text()).split("\n\n")
]
for number, paragraph in enumerate(paragraphs):
    source = folder / "source" / f"{number}.vec"
    source.write_text(paragraph)
    if number % 8 == 0:
        module = folder / "module.ptx"
        if subprocess.run([command, source, "-o", module], capture_output=True).returncode == 0:
            manifest = re.search("// manifest (.*)", module.read_text())[1]
            (folder / "manifest" / f"{number}.json").write_text(manifest)

for version in (1, 2, 3):
    for number, array in enumerate([np.ones((2, 3), ">f4").T, np.int8(1), np.ones((0, 2), bool)]):
        with (folder / "npy" / f"{version}-{number}.npy").open("wb") as file:
            np.lib.format.write_array(file, np.asarray(array), (version, 0))
