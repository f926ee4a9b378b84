import numpy as np
import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError
from tsllm.sources import base

from labelled_support import save, waves, write_monster
from support import part


@pytest.mark.parametrize(("dtype", "order", "letter"), [("<f4", "C", "y"), ("<i2", "F", "Y"), (">f8", "C", "y")])
def test_cases_come_as_stored_in_chunks_of_any_size(tmp_path, monkeypatch, dtype, order, letter):
    cases = np.asarray(100 * waves(21, 3 * 16).reshape(21, 3, 16), dtype, order=order)
    monkeypatch.setattr(base, "CHUNK_BYTES", 3 * cases[0].nbytes)
    records = list(sources.read("monster", **write_monster(tmp_path, cases, label_letter=letter), fold=2))
    assert np.array_equal([[channel.values for channel in record.channels] for record in records], cases)
    assert [record.id for record in records if record.split == "test"] == [f"Toy-2/{row}" for row in (2, 7, 12, 17)]
    assert {record.split for record in records} == {"train", "test"}
    assert [record.labels for record in records[:4]] == [("0",), ("5",), ("10",), ("0",)]


def test_a_class_that_only_the_test_fold_has_is_an_option(tmp_path):
    options = write_monster(tmp_path)
    save(tmp_path / "Toy-2/Toy-2_y.npy", np.array([10.0] + [1.0, 2.0] * 9 + [np.nan]))
    save(tmp_path / "Toy-2/Toy-2_metadata.npy", np.array([{"needs": "pickle"}]))
    records = list(sources.read("monster", **options))
    assert {record.classes for record in records} == {("1", "2", "10")}
    assert (records[0].labels, records[-1].labels) == (("10",), ())


def test_datasets_can_be_chosen_by_name(tmp_path):
    write_monster(tmp_path, name="Other")
    records = sources.read("monster", **write_monster(tmp_path), exclude="Other")
    assert {record.dataset for record in records} == {"Toy-2"}


def test_parts_must_agree_on_the_fold(tmp_path, build):
    source = {"kind": "monster", **write_monster(tmp_path / "data")}
    with pytest.raises(UserError, match=r"by fold 0, but .* by fold 1"):
        build(part("a", source, "classification"), part("b", source | {"fold": 1}, "raw"))


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-9])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: cut_short(f / "Toy-2_X.npy"), "Toy-2_X.npy: it is cut short"),
        (lambda f: (f / "Toy-2_y.npy").unlink(), "Toy-2_y.npy is missing"),
        (lambda f: save(f / "Toy-2_y.npy", np.arange(19)), "not a label for each of 20 cases"),
        (lambda f: (f / "test_indices_fold_0.txt").unlink(), "fold_0.txt is missing"),
        (
            lambda f: (f / "test_indices_fold_0.txt").write_text("1\n20\n"),
            "fold_0.txt: '20' is not a case from 0 to 19",
        ),
        (lambda f: (f / "test_indices_fold_0.txt").write_text("index\n1\n"), "fold_0.txt: it should list"),
        (lambda f: (f / "test_indices_fold_0.txt").write_text(""), "fold_0.txt: it lists no test case"),
        (lambda f: save(f / "Other_X.npy", np.ones((2, 1, 2))), "holds several datasets"),
    ],
)
def test_damaged_files_are_refused_by_name(tmp_path, damage, message):
    options = write_monster(tmp_path)
    damage(tmp_path / "Toy-2")
    with pytest.raises(UserError, match=message):
        list(sources.read("monster", **options))
