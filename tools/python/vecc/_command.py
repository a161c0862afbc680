"""The vecc command, as the wheel installs it."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).parent / "bin" / "vecc", ["vecc", *sys.argv[1:]])
