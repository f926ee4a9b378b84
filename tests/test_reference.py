"""The generated pages of the reference follow the code."""

import runpy

import pytest

from support import ROOT


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(ROOT / "docs/generate.py"))


def test_the_generated_reference_is_current(generator):
    stale = [path.name for path, text in generator["pages"]().items() if path.read_text("utf-8") != text]
    assert stale == [], "Run `make docs`, or `python docs/generate.py`."


def test_every_option_and_public_call_is_described(generator):
    lines = "".join(generator["pages"]().values()).splitlines()
    assert [line for line in lines if generator["MISSING"] in line] == []
