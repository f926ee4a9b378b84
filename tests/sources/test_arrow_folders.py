import csv
from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest

from tsllm.pipelines.leakage.lineage import origin_of
from tsllm.schemas.frequency import Frequency
from tsllm.sources import base
from tsllm.sources.arrow_stream import ArrowStream
from tsllm.sources.gift_eval import official_windows

from readers_support import arrow_columns, names, read, refusal, values, write, write_arrow_folder, write_shard

FLOATS = pa.list_(pa.float32())
# series, shortest, longest, horizon, windows of the short term
GIFT_EVAL = {
    "car_parts_with_missing": (2674, 51, 51, 12, 1),
    "covid_deaths": (266, 212, 212, 30, 1),
    "hierarchical_sales/D": (118, 1825, 1825, 30, 7),
    "hierarchical_sales/W": (118, 260, 260, 8, 4),
    "hospital": (767, 84, 84, 12, 1),
    "m4_hourly": (414, 748, 1008, 48, 1),
    "us_births/D": (1, 7305, 7305, 30, 20),
    "us_births/M": (1, 240, 240, 12, 2),
    "us_births/W": (1, 1043, 1043, 8, 14),
}


def by_dataset(records):
    found = {}
    for record in records:
        found.setdefault(record.dataset, []).append(record)
    return found


def test_the_pretraining_samples_have_their_published_shapes(samples):
    found = by_dataset(read("gift_pretrain", samples / "pretrain_repackaged"))
    load = np.array([record.channels[0].values for record in found.pop("gefcom2012_load")])
    assert load.shape == (12, 39_414) and np.isnan(load).sum() == 16_128
    assert np.array_equal(load[2], load[6], equal_nan=True)
    assert {name: (record.length, [c.role for c in record.channels]) for name, (record,) in found.items()} == {
        "gefcom2012_load_temp1": (8_784, ["target", "past_covariate"]),
        "gefcom2012_load_temp3": (39_414, ["target", *["past_covariate"] * 3]),
        "gefcom2012_wind": (13_176, ["target"] * 7),
    }
    assert values(found["gefcom2012_load_temp3"][0]).count(None) == 1_344


def test_a_folder_from_the_publishers_builder_equals_the_table_it_was_made_from(samples):
    records = read("lotsa", samples / "uni2ts_arrow")
    (table,) = read("table", samples / "ett" / "ETT-small" / "ETTh1.csv")
    assert [(r.length, r.start, r.freq) for r in records] == [(11_520, table.start, table.freq)] * 7
    for record, channel in zip(records, table.channels, strict=True):
        assert np.array_equal(record.channels[0].values, channel.values[:11_520].astype(np.float32))


def test_the_gift_eval_samples_end_in_their_official_windows(samples):
    found = by_dataset(read("gift_eval", samples / "gift_eval_repackaged"))
    assert found.keys() == GIFT_EVAL.keys()
    for name, (count, shortest, longest, horizon, windows) in GIFT_EVAL.items():
        lengths = [record.length for record in found[name]]
        assert (len(lengths), min(lengths), max(lengths)) == (count, shortest, longest)
        held = {(record.length - record.cuts[0], record.length - record.cuts[1]) for record in found[name]}
        assert held == {(horizon * (windows + 1), horizon * windows)}


def test_the_terms_are_those_of_the_published_results(samples):
    with next((samples / "gift_eval_results").rglob("all_results.csv")).open() as file:
        published = {tuple(row["dataset"].split("/")) for row in csv.DictReader(file)}
    ours = {(n, f, term) for n, f, _ in published for term in official_windows(n, Frequency.parse(f), 10_000)}
    assert len(published) == 97 and ours == published


def test_the_test_split_covers_the_long_term_and_counts_from_the_shortest_series(tmp_path):
    write_arrow_folder(tmp_path / "ett1" / "H", arrow_columns(1, 20_000), arrow_columns(1, 8_000, first=1))
    longest, shortest = read("gift_eval", tmp_path)
    assert (longest.cuts, shortest.cuts) == ((20_000 - 2_160, 20_000 - 1_440), (8_000 - 2_160, 8_000 - 1_440))


def test_stray_shards_are_not_read(tmp_path):
    folder = write_arrow_folder(tmp_path / "jena_weather" / "10T", arrow_columns(1, freq="10T"))
    write_shard(folder / "cache-1a2b.arrow", arrow_columns())
    write_shard(folder / "old.arrow", arrow_columns())
    write_shard(folder.parent / "data-00000-of-00001.arrow", arrow_columns())
    for path in tmp_path, folder.parent, folder:
        assert [record.id for record in read("gift_pretrain", path)] == ["jena_weather/10T/item_0"]


@pytest.mark.parametrize("matrix", [pa.list_(FLOATS, 2), pa.list_(FLOATS), pa.large_list(pa.large_list(pa.float64()))])
def test_variates_and_covariates_are_channels_whatever_the_order_of_columns(matrix, tmp_path):
    columns = arrow_columns(1, past_feat_dynamic_real=pa.array([[7, 8, 9]], FLOATS))
    columns["target"] = pa.array([[[1, np.nan, 3], [4, 5, None]]], matrix)
    (record,) = read("lotsa", write_arrow_folder(tmp_path / "bull", dict(reversed(columns.items()))))
    assert (names(record), record.channels[2].role) == (["variate 1", "variate 2", "covariate 1"], "past_covariate")
    assert [values(record, channel) for channel in range(3)] == [[1, None, 3], [4, 5, None], [7, 8, 9]]


@pytest.mark.parametrize(
    ("freq", "code"), [("15T", "15min"), ("6H", "6h"), ("1h", "h"), ("W-WED", "W-THU"), ("A-DEC", "YS-JAN")]
)
def test_old_frequency_spellings_and_placeholder_starts_are_read(freq, code, tmp_path):
    columns = arrow_columns(1, freq=freq, start=pa.array([datetime(1750, 1, 1)], pa.timestamp("s")))
    (series,) = read("lotsa", write_arrow_folder(tmp_path / "m4", columns))[0].to_json()["series"]
    assert (series["start"], series["freq"]) == ("1750-01-01T00:00:00", code)


def test_ids_are_unique_within_and_across_shards(tmp_path):
    write_arrow_folder(tmp_path / "a", arrow_columns(item_id=["x", "x"]), arrow_columns(item_id=["x", "y"]))
    assert [record.id for record in read("lotsa", tmp_path)] == ["a/0/x#0", "a/0/x#1", "a/1/x", "a/1/y"]


def test_rows_that_are_empty_or_all_missing_are_still_records(tmp_path):
    target = pa.array([None, [], [np.nan]], FLOATS)
    write_arrow_folder(tmp_path / "a", arrow_columns(3, target=target, past_feat_dynamic_real=[None] * 3))
    assert [values(record) for record in read("lotsa", tmp_path)] == [[], [], [None]]


def test_utsd_reads_only_its_largest_subset_with_unset_times_and_the_publishers_split(tmp_path):
    columns = arrow_columns(1, 20, freq="", start=[""], end=[""])
    for subset in ("UTSD-1G", "UTSD-12G", "UTSD-2G"):
        write_shard(tmp_path / subset / "data-00000-of-00001.arrow", columns)
    (record,) = read("utsd", tmp_path)
    assert (record.dataset, record.start, record.freq, record.cuts) == ("UTSD-12G", None, None, (18, 20))
    assert read("utsd", tmp_path, include="UTSD-1G")[0].dataset == "UTSD-1G"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "the file is empty"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:100] + data[300:], "damaged"),
        (lambda data: b"ARROW1\0\0" + data, "not an Arrow stream"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_bad_shard_is_refused_with_its_name_and_the_cause(damage, cause, tmp_path):
    shard = write_arrow_folder(tmp_path, arrow_columns()) / "data-00000-of-00001.arrow"
    message = refusal("lotsa", write(shard, damage(shard.read_bytes())).parent)
    assert message.startswith(str(shard)) and cause in message


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"text": ["a"]}, "expected a column `target`, and found: text"),
        ({"target": [["a"]]}, "not lists of numbers"),
        ({"target": [[1.0]], "past_feat_dynamic_real": [2.0]}, "not lists of numbers"),
        ({"target": [[1.0]], "start": ["soon"]}, "row 1: start 'soon' is not a date"),
    ],
)
def test_a_dataset_of_something_else_is_refused(columns, cause, tmp_path):
    assert cause in refusal("lotsa", write_arrow_folder(tmp_path, columns))


def test_an_unfinished_download_is_refused(tmp_path):
    write_arrow_folder(tmp_path, arrow_columns(), arrow_columns())
    (tmp_path / "data-00001-of-00002.arrow").unlink()
    assert "data-00001-of-00002.arrow, which is missing" in refusal("lotsa", tmp_path)
    write(tmp_path / "state.json", '{"_data_f')
    assert "state.json is damaged" in refusal("lotsa", tmp_path)


def write_stream(file, columns, rows, **options):
    file.parent.mkdir(parents=True)
    table = pa.table(columns)
    with pa.ipc.new_stream(file, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)


@pytest.mark.parametrize("rows", [7, 1000])
@pytest.mark.parametrize("compression", [None, "zstd"])
def test_a_chunk_reads_its_own_rows_and_little_else_of_the_file(tmp_path, monkeypatch, rows, compression):
    values = np.random.default_rng(0).normal(size=(300, 2, 200)).astype(np.float32)
    values[5, 1, 3] = np.nan
    target = pa.array(values.tolist(), pa.list_(pa.list_(pa.float32())), from_pandas=True)
    names = [f"s{row}" for row in range(300)]
    write_stream(
        file := tmp_path / "a/data-0.arrow", {"item_id": names, "target": target}, rows, compression=compression
    )
    fetched, usual = [], ArrowStream.read

    def counting(self, start, size):
        data = usual(self, start, size)
        fetched.append(0 if data.obj is self._window.obj else size)
        return data

    monkeypatch.setattr(ArrowStream, "read", counting)
    monkeypatch.setattr(base, "CHUNK_BYTES", 40_000)
    records = list(read("gift_pretrain", tmp_path))
    assert [record.id for record in records] == [f"a/{name}" for name in names]
    np.testing.assert_array_equal([[channel.values for channel in record.channels] for record in records], values)
    assert compression or sum(fetched) < 1.2 * file.stat().st_size


def test_utsds_items_name_their_datasets_so_that_lineage_finds_them(tmp_path):
    names = ["Health_IEEEPPG_0_0", "Health_IEEEPPG_0_1", "Nature_temperature_rain_dataset_without_missing_values_3_0"]
    write_stream(tmp_path / "UTSD-1G/data-0.arrow", {"item_id": names, "target": [[1.0, 2.0]] * 3}, 1000)
    found = [(record.dataset.split("/")[1][:16], origin_of(record.dataset)) for record in read("utsd", tmp_path)]
    assert found == [("IEEEPPG", None), ("IEEEPPG", None), ("temperature_rain", "temperature_rain")]
