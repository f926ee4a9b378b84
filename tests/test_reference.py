"""The generated pages of the reference follow the code."""

import runpy

from support import ROOT


def test_the_generated_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    stale = [path.name for path, text in generator["pages"]().items() if path.read_text("utf-8") != text]
    assert stale == [], "Run `make docs`, or `python docs/generate.py`."
