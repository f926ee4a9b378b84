import os

import pytest

from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import list_files, locate


def test_a_name_that_is_not_utf8_is_refused_and_shown_with_its_bytes(tmp_path):
    with pytest.raises(UserError, match=r"caf\\xe9\.csv is not valid UTF-8\. Rename"):
        locate(tmp_path / os.fsdecode(b"caf\xe9.csv"))


def test_listing_a_bucket_does_not_enter_a_hidden_folder(tmp_path, monkeypatch):
    corpus = locate(f"memory://{tmp_path.name}")
    names = ["a/train/1.parquet", "b/test/2.parquet", "manifest.json"]
    for name in [*names, ".tsllm/replies/3.json", "a/.hidden"]:
        (corpus / name).write_bytes(b"x")
    prefixes, find = [], corpus.fs.find
    monkeypatch.setattr(corpus.fs, "find", lambda path: prefixes.append(path) or find(path))
    assert list_files(corpus) == names
    assert sorted(prefixes) == [f"{corpus.path}/a", f"{corpus.path}/b"]
    assert list_files(corpus / "a") == ["train/1.parquet"]
    assert list_files(corpus / ".tsllm/replies") == ["3.json"]
    assert list_files(corpus / "none") == []
