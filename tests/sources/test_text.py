import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError
from tsllm.sources import base, parquet_rows

from texts_support import conversation, write_fineweb_edu, write_parquet, write_smoltalk


@pytest.mark.parametrize("group", [7, 100])
@pytest.mark.parametrize("chunk_bytes", [64, 600, base.CHUNK_BYTES])
def test_every_row_is_read_once_however_the_file_is_cut(tmp_path, monkeypatch, group, chunk_bytes):
    monkeypatch.setattr(base, "CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(parquet_rows, "_BATCH_ROWS", 4)
    documents = [f"Page {n}" for n in range(100)]
    write_parquet(tmp_path / "10BT" / "000_00000.parquet", {"id": range(100), "text": documents}, row_group_size=group)
    records = list(sources.read("fineweb_edu", tmp_path))
    assert [record.messages[0].parts[0] for record in records] == documents
    assert [record.id for record in records] == [f"fineweb_edu/10BT/000_00000#{n}" for n in range(100)]


def test_a_page_that_was_crawled_twice_stays_in_one_split(tmp_path):
    pages = [f"Lesson {n}. " + "Rivers run to the sea. " * 20 for n in range(100)]
    write_fineweb_edu(tmp_path, [*pages, *(f"{page}Updated." for page in pages)])
    splits = [record.split for record in sources.read("fineweb_edu", tmp_path)]
    assert splits[:100] == splits[100:]
    assert set(splits) == {"train", "validation", "test"}


def test_samples_that_nest_are_not_read_together(tmp_path):
    write_fineweb_edu(tmp_path)
    write_parquet(tmp_path / "sample" / "100BT" / "000_00000.parquet", {"text": ["One page."]})
    with pytest.raises(UserError, match="repeats pages"):
        list(sources.read("fineweb_edu", tmp_path))
    assert len(list(sources.read("fineweb_edu", tmp_path, include="100BT"))) == 1


def test_conversations_keep_their_turns_and_their_official_split(tmp_path):
    write_smoltalk(tmp_path)
    records = {record.id: record for record in sources.read("smoltalk", tmp_path)}
    assert [record.split for record in records.values()] == ["test"] * 5 + ["train"] * 20
    assert records["smoltalk/all/train-00000-of-00001#1"].messages == (
        ("system", ["Be brief."]),
        ("user", ["What follows 1?"]),
        ("assistant", ["2."]),
    )


def test_all_is_not_read_beside_the_subsets_that_it_repeats(tmp_path):
    for config in ("all", "magpie", "numina"):
        write_smoltalk(tmp_path, config)

    def datasets(**options):
        return {record.dataset for record in sources.read("smoltalk", tmp_path, **options)}

    assert datasets() == {"smoltalk/all"}
    assert datasets(include="numina") == datasets(exclude="magpie") == {"smoltalk/numina"}


@pytest.mark.parametrize(
    ("kind", "columns", "message"),
    [
        ("fineweb_edu", {"texts": ["a"]}, "there is no column 'text'. Did you mean 'texts'"),
        ("fineweb_edu", {"text": [1]}, "row 1: text is '1', not text"),
        ("smoltalk", {"messages": ["hello"]}, "row 1: messages is 'hello', not a list of roles"),
        (
            "smoltalk",
            {"messages": [conversation("a", "b"), [{"role": "gpt", "content": "c"}]]},
            "row 2: the role 'gpt'",
        ),
    ],
)
def test_other_columns_are_refused_with_file_and_row(tmp_path, kind, columns, message):
    with pytest.raises(UserError, match=rf"train\.parquet: {message}"):
        list(sources.read(kind, write_parquet(tmp_path / "train.parquet", columns)))


def test_a_download_that_was_cut_short_is_named(tmp_path):
    file = write_parquet(tmp_path / "000.parquet", {"text": ["a"] * 9})
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(UserError, match=r"000\.parquet: the file is cut short"):
        list(sources.read("fineweb_edu", tmp_path))
