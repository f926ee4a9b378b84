import sys
import types
from pathlib import Path

import pytest

from tsllm.pipelines.engine.fingerprints import task_fingerprint
from tsllm.pipelines.recipe import load_recipe

from support import ROOT, examples, part, shard_times, walks, write_tsf

PLUG_IN = """
from tsllm.pipelines.tasks.raw import Raw

class Own(Raw):
    def make(self, *order):
        example = super().make(*order)
        example.meta["edition"] = {edition}
        return example
"""


def test_a_plug_in_without_a_file_leaves_no_stale_shard(build, monkeypatch):
    monkeypatch.setitem(sys.modules, "notebook_cells", notebook := types.ModuleType("notebook_cells"))
    for edition in (1, 2):
        exec(PLUG_IN.format(edition=edition), vars(notebook))
        corpus = build(part("a", "synthetic", "notebook_cells:Own", examples=3))
        assert [row.meta["edition"] for row in examples(corpus)] == [edition] * 3


def test_a_template_that_is_not_among_a_tasks_prompts_counts_as_its_code(tmp_path, monkeypatch):
    (package := tmp_path / "with_templates").mkdir()
    (package / "__init__.py").write_text(PLUG_IN.format(edition=1))
    monkeypatch.syspath_prepend(tmp_path)
    (own,) = load_recipe({"parts": [part("a", "synthetic", "with_templates:Own")]}).parts
    fingerprints = []
    for words in ("Describe it.", "Describe it.", "Describe it briefly."):
        (package / "teacher.jinja").write_text(words)
        fingerprints.append(task_fingerprint(own))
    del sys.modules["with_templates"]
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


def test_a_module_that_a_plug_in_imports_from_beside_it_counts_as_its_code(tmp_path, monkeypatch):
    (tmp_path / "lone_plug_in.py").write_text("from its_helper import EDITION" + PLUG_IN.format(edition="EDITION"))
    (tmp_path / "its_helper.py").write_text("EDITION = 1")
    monkeypatch.syspath_prepend(tmp_path)
    (own,) = load_recipe({"parts": [part("a", "synthetic", "lone_plug_in:Own")]}).parts
    fingerprints = [task_fingerprint(own)]
    for file in ("unrelated.py", "its_helper.py"):
        (tmp_path / file).write_text("EDITION = 2")
        fingerprints.append(task_fingerprint(own))
    del sys.modules["lone_plug_in"], sys.modules["its_helper"]
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


@pytest.mark.parametrize(
    ("file", "old", "new", "rebuilt"),
    [
        ("pipelines/tasks/raw.py", b"\n\nclass Raw", b"\n\n# A comment.\nclass Raw", set()),
        ("schemas/record.py", b'"""What a source', b'"""All that a source', set()),
        ("pipelines/publishing/report/page.py", b"\n\ndef ", b"\n\nEDITED = 1\n\n\ndef ", set()),
        ("sources/ucr.py", b"\n\nclass ", b"\n\nEDITED = 1\n\n\nclass ", set()),
        ("pipelines/tasks/raw.py", b"_LEAST_VALUES = 2", b"_LEAST_VALUES = 3", {"raw"}),
        ("pipelines/tasks/imputation.py", b"\n\nclass ", b"\n\nEDITED = 1\n\n\nclass ", {"imputation"}),
        ("pipelines/tasks/windows.py", b'"too short"', b'"short"', {"raw", "imputation"}),
        ("sources/monash.py", b"\n\nclass ", b"\n\nEDITED = 1\n\n\nclass ", {"raw", "imputation"}),
    ],
)
def test_an_edit_rebuilds_only_the_parts_whose_rows_it_could_change(
    build, tmp_path, monkeypatch, file, old, new, rebuilt
):
    source, read = write_tsf(tmp_path / "a.tsf", walks(2)), Path.read_bytes
    parts = [part(task, source, task) for task in ("raw", "imputation")]
    before = shard_times(build(*parts))
    assert old in read(ROOT / file)
    monkeypatch.setattr(
        Path, "read_bytes", lambda own: read(own).replace(old, new, int(own.as_posix().endswith(f"/{file}")))
    )
    assert {path.partition("/")[0] for path, _ in before.items() ^ shard_times(build(*parts)).items()} == rebuilt
