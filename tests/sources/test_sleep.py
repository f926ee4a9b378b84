import numpy as np
import pyarrow.parquet as pq
import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError
from tsllm.sources import base

from labelled_support import HOUR, waves, write_sleep


def in_hours(record):
    return [(segment.start / HOUR, segment.stop / HOUR, segment.label) for segment in record.segments]


def keep_rows(folder, rows):
    path = folder / "train_series.parquet"
    pq.write_table(pq.read_table(path).take(rows), path)


@pytest.mark.parametrize("row_group_size", [1000, 1_000_000])
def test_series_come_whole_however_the_row_groups_fall(tmp_path, monkeypatch, row_group_size):
    monkeypatch.setattr(base, "CHUNK_BYTES", 64)
    nights = {name: [(1, 2)] for name in ("a", "123456789012", "c")}
    records = list(sources.read("sleep", **write_sleep(tmp_path, nights, 3, row_group_size)))
    assert [record.entities for record in records] == [(f"sleep:participant:{name}",) for name in nights]
    for seed, record in enumerate(records):
        assert np.array_equal(record.channels[0].values, (40 * waves(3 * HOUR, 1, seed)[:, 0]).astype(np.float32))
        assert in_hours(record) == [(1, 2, "sleep")]
        assert record.split is not None
    assert records[0].time_at(HOUR) == "2018-08-14T16:30:00-04:00"


def test_a_night_without_annotation_is_unknown_and_not_awake(tmp_path):
    nights = {"a": [(6, 14), (30, 38), (None, None), (78, None), (102, 110)], "b": [(None, None)]}
    first, second = sources.read("sleep", **write_sleep(tmp_path, nights, 120))
    assert in_hours(first) == [
        (6, 14, "sleep"),
        (30, 38, "sleep"),
        (42, 98, "unlabelled"),
        (102, 110, "sleep"),
        (114, 120, "unlabelled"),
    ]
    assert in_hours(second) == [(0, 120, "unlabelled")]
    assert [list(record.dropped.values()) for record in (first, second)] == [[2], [1]]


def test_a_night_with_two_onsets_is_unknown(tmp_path):
    options = write_sleep(tmp_path, {"a": [(6, 14), (30, 38)]}, 40)
    with (tmp_path / "train_events.csv").open("a") as file:
        file.write(f"a,1,onset,{7 * HOUR}.0,\n")
    (record,) = sources.read("sleep", **options)
    assert in_hours(record) == [(0, 26, "unlabelled"), (30, 38, "sleep")]


def test_events_follow_the_step_when_rows_are_missing(tmp_path):
    options = write_sleep(tmp_path, {"a": [(2, 3)]}, 4)
    keep_rows(tmp_path, [*range(HOUR, HOUR + 10), *range(HOUR + 12, 4 * HOUR)])
    (record,) = sources.read("sleep", **options)
    assert in_hours(record) == [(1, 2, "sleep")]
    assert np.flatnonzero(record.channels[1].values == 0).tolist() == list(range(HOUR, 2 * HOUR))
    assert np.flatnonzero(np.isnan(record.channels[1].values)).tolist() == [10, 11]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "train_events.csv").unlink(), "train_events.csv is missing"),
        (lambda f: (f / "train_series.parquet").unlink(), "holds no train_series.parquet"),
        (lambda f: (f / "train_series.parquet").write_bytes(b"PAR1"), "train_series.parquet: the file is cut short"),
        (lambda f: keep_rows(f, [0, HOUR, 1]), "row 3: series 'a' comes again"),
        (lambda f: keep_rows(f, [1, 0]), "steps of series 'a' do not count up"),
        (lambda f: (f / "train_events.csv").write_text("series_id,night,event,step\nz,1,onset,1\n"), "names none"),
        (lambda f: (f / "train_events.csv").write_text("series_id,night,event,step\na,1,nap,1\n"), "csv: row 2"),
    ],
)
def test_damaged_files_are_refused_by_name(tmp_path, damage, message):
    options = write_sleep(tmp_path, {"a": [(0.25, 0.5)], "b": []}, 1)
    damage(tmp_path)
    with pytest.raises(UserError, match=message):
        list(sources.read("sleep", **options))
