"""Each sample of docs/python.md that sets `theirs`, against the next that sets `ours`."""

import re
import runpy
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

MANUAL = Path(__file__).with_name("manual.md").read_text()
FIRST, *SAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("number", [i for i, text in enumerate(SAMPLES) if "theirs =" in text])
def test_samples_agree(number, tmp_path, request):
    def run(text):
        (tmp_path / "sample.py").write_text(FIRST + text)
        return runpy.run_path(tmp_path / "sample.py")

    ours = run(next(text for text in SAMPLES[number:] if "ours =" in text))["ours"]
    if library := re.search("pycuda|cupy|numba", SAMPLES[number]):
        request.getfixturevalue("gpu")
        pytest.importorskip(library[0])
    assert_allclose(ours, run(SAMPLES[number])["theirs"], rtol=1e-5, atol=1e-6)
