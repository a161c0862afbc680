"""The samples and links of the manual. tests/package has those in C++ and CMake."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import vecc
from numpy.testing import assert_allclose

ROOT = Path(__file__).with_name("manual")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(language, pages=PAGES):
    fenced = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
    blocks = [block for page in pages for block in fenced.findall(page.read_text())]
    return [text for kind, text in blocks if kind == language]


FIRST, *SAMPLES = samples("python", [ROOT / "docs/python.md"])


def test_sources_compile():
    sources = [text for text in samples("") if re.search("^fn ", text, re.MULTILINE)]
    assert len(sources) > 5
    helper = next(line for text in sources for line in text.splitlines() if "fn _then" in line)
    for text in sources:
        vecc.compile(text if helper in text else text + helper)


@pytest.mark.parametrize("sample", samples("console"), ids=lambda text: text.split()[4])
def test_commands_print_what_is_shown(sample, command, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    np.save(tmp_path / "scores.npy", np.ones((2, 3)))
    for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", sample, re.MULTILINE):
        words = [command, *shlex.split(line)[1:]]
        assert subprocess.check_output(words, cwd=tmp_path, text=True) == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"[^\"]\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
        ]


@pytest.mark.parametrize("number", [i for i, text in enumerate(SAMPLES) if "theirs =" in text])
def test_samples_agree(number, tmp_path, request):
    """Each Python sample that sets `theirs`, against the next that sets `ours`."""

    def run(text):
        (tmp_path / "sample.py").write_text(FIRST + text)
        return runpy.run_path(tmp_path / "sample.py")

    if "dask" in SAMPLES[number]:
        pytest.importorskip("dask.array")
    ours = run(next(text for text in SAMPLES[number:] if "ours =" in text))["ours"]
    if library := re.search("pycuda|cupy|numba", SAMPLES[number]):
        request.getfixturevalue("gpu")
        pytest.importorskip(library[0])
    assert_allclose(ours, run(SAMPLES[number])["theirs"], rtol=1e-5, atol=1e-6)
