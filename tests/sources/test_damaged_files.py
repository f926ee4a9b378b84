"""Whatever happens to a file, reading it gives records or a UserError."""

import json
import random
import tracemalloc

import pytest

from tsllm.schemas.errors import UserError
from tsllm.sources import source_class

from readers_support import arrow_columns, as_json, lines, read, tsf, write, write_shard

TEXTS = {
    "a.tsf": tsf("T1:2020-01-01 00-00-00:1,?,3", "T2:2020-01-31 00-00-00:4,5,6", horizon=1, equallength="true"),
    "A_TRAIN.ts": lines("@timeStamps false", "@classLabel true a b", "@data", "1,2:3,?:a", "5,6:7,8:b"),
    "B_TRAIN.ts": lines("@timeStamps true", "@classLabel true a", "@data", "(0:0,1),(0:1,2):(0:0,3):a"),
    "A_TRAIN.arff": lines("@attribute a numeric", "@attribute c {1,2}", "@data", "1,?,1", "3,4,2"),
    "B_TRAIN.arff": lines("@attribute a relational", "@end a", "@attribute c {x}", "@data", r"'1,2\n3,4',x"),
    "A_TRAIN.tsv": lines("1\t2\tNaN", "2\t4e1\t5"),
}
JUNK = [b"", *(bytes([byte]) for byte in b",:?@#%'\"(){}\\\n\r\t -.0e\0\xff"), b"inf", b"9" * 400, b"@data\n"]


def damaged(data, dice):
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(data) + 1)
        data = data[:at] + dice.choice(JUNK) + data[at + dice.choice([0, 1, 1, 3, 12, len(data)]) :]
    return data


def is_read(kind, path):
    try:
        records = read(kind, path)
    except UserError as error:
        assert str(path) in str(error) and len(str(error)) < 500
        return False
    assert len({record.id for record in records}) == len(records)
    return bool(json.dumps(as_json(records), allow_nan=False))


@pytest.mark.parametrize("name", TEXTS)
def test_a_damaged_text_file_gives_records_or_a_user_error(name, tmp_path):
    dice, kind = random.Random(name), "monash" if name.endswith(".tsf") else "uea"
    assert is_read(kind, write(tmp_path / name, TEXTS[name]))
    outcomes = {is_read(kind, write(tmp_path / name, damaged(TEXTS[name].encode(), dice))) for _ in range(150)}
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", TEXTS)
def test_a_long_run_of_one_mark_anywhere_in_a_file_takes_memory_in_proportion(name, tmp_path):
    """At this length, a pattern that backtracks would not finish either."""
    dice, kind, data = random.Random(name), "monash" if name.endswith(".tsf") else "uea", TEXTS[name].encode()
    length = 200_000
    for mark in b"{(),: 9'":
        at = data.find(mark) if mark in data else dice.randrange(len(data))
        path = write(tmp_path / name, data[:at] + bytes([mark]) * length + data[at:])
        tracemalloc.start()
        try:
            is_read(kind, path)
            assert tracemalloc.get_traced_memory()[1] < 300 * length
        finally:
            tracemalloc.stop()


def test_a_damaged_arrow_shard_gives_records_or_a_user_error(tmp_path):
    dice, path = random.Random(0), tmp_path / "data.arrow"
    data = write_shard(path, arrow_columns(5)).read_bytes()
    outcomes = set()
    for _ in range(150):
        at = dice.randrange(len(data))
        outcomes.add(is_read("lotsa", write(path, data[:at] + dice.randbytes(1) + data[at + 1 :])))
    assert outcomes == {True, False}


@pytest.mark.parametrize("kind", ["ttc", "news_stocks", "ecg_qa"])
def test_files_that_cannot_be_listed_get_the_stricter_of_their_possible_terms(kind, tmp_path):
    about = source_class(kind)(path=str(tmp_path / "unmounted"), terms="open").provenance()
    assert (about.terms, about.credentialed) == ("restricted", kind != "news_stocks")
