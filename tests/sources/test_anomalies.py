import csv
from datetime import datetime

import numpy as np
import pytest
import xlsxwriter

from tsllm import sources
from tsllm.schemas.errors import UserError
from tsllm.sources.anomalies import benchmark
from tsllm.sources.anomalies.spacecraft import Msl, Smap

from labelled_support import (
    SWAT_START,
    save,
    swat_rows,
    waves,
    write_joined,
    write_psm,
    write_rows,
    write_smd,
    write_swat,
    write_telemanom,
)
from support import examples, manifest_of, part


def read(kind, **options):
    return {record.id.partition("/")[2]: record for record in sources.read(kind, **options)}


def ranges(record):
    return [(segment.start, segment.stop - 1) for segment in record.segments]


def change_lines(path, change):
    path.write_text("\n".join(change(path.read_text().splitlines())) + "\n")


def test_spacecraft_ranges_include_both_ends_and_come_in_order(tmp_path):
    records = read("msl", **write_telemanom(tmp_path))
    assert list(records) == ["M-1/train", "M-1/test", "T-9/train", "T-9/test"]
    assert ranges(records["M-1/test"]) == [(10, 19), (90, 99)]
    assert (records["M-1/test"].split, records["M-1/train"].cuts) == ("test", (160, 180))
    assert set(records["M-1/test"].entities).isdisjoint(records["M-1/train"].entities)


def test_only_the_first_column_is_telemetry(tmp_path):
    channels = read("smap", **write_telemanom(tmp_path))["A-1/test"].channels
    assert [channel.role for channel in channels] == ["target"] + ["past_covariate"] * 24
    assert np.array_equal(channels[0].values, np.load(tmp_path / "data/data/test/A-1.npy")[:, 0])


def test_a_channel_with_two_rows_is_read_once_and_one_with_none_is_counted(tmp_path):
    options = write_telemanom(tmp_path)
    assert ranges(read("smap", **options)["P-2/test"]) == [(40, 70)]
    assert [sum(sum(c.dropped.values()) for c in kind(**options).inputs()) for kind in (Msl, Smap)] == [1, 0]


def test_joined_arrays_are_cut_at_their_joins(tmp_path):
    train, test = np.arange(58_317.0)[:, None], np.arange(73_729.0)[:, None]
    labels = np.zeros(len(test), dtype=bool)
    labels[2260:2270] = True
    records = read("msl", **write_joined(tmp_path, "MSL", train, test, labels))
    assert len(records) == 2 * 27
    assert (ranges(records["C-1/test"]), ranges(records["C-2/test"])) == ([(2260, 2263)], [(0, 5)])
    assert records["T-9/train"].channels[0].values.tolist() == list(range(58_317 - 439, 58_317))
    assert [sum(Smap(path=".").joins(half).values()) for half in ("train", "test")] == [135_183, 427_617]


@pytest.mark.parametrize("order", "CF")
def test_a_long_array_comes_in_pieces_that_share_one_cut(tmp_path, monkeypatch, order):
    monkeypatch.setattr(benchmark, "PIECE_VALUES", 120)
    train, labels = np.asarray(waves(90, 4), np.float32, order=order), np.arange(90) % 45 > 25
    records = list(sources.read("smd", **write_joined(tmp_path, "SMD", train, train + 1, labels.astype(np.float32))))
    assert [record.cuts for record in records[:3]] == [(30, 30), (30, 30), (20, 30)]
    assert np.array_equal(np.concatenate([record.channels[2].values for record in records[:3]]), train[:, 2])
    assert [ranges(record) for record in records[3:]] == [[(26, 29)], [(0, 14)], [(11, 29)]]


@pytest.mark.parametrize("labels", ["test_label", "labels"])
def test_smd_trusts_its_step_labels(tmp_path, labels):
    records = read("smd", **write_smd(tmp_path, labels))
    assert list(records)[::2] == ["machine-1-1/train", "machine-3-2/train", "machine-3-10/train"]
    assert ranges(records["machine-3-2/test"]) == [(20, 24)]
    assert np.array_equal([channel.values for channel in records["machine-1-1/train"].channels], waves(180, 38).T)


def test_psm_keeps_gaps_and_leaves_the_shared_minute_to_the_test(tmp_path):
    train, test = read("psm", **write_psm(tmp_path)).values()
    assert [channel.name for channel in train.channels] == [f"feature_{i}" for i in range(25)]
    assert (train.length, list(train.dropped.values())) == (180, [1])
    assert np.flatnonzero(np.isnan(train.channels[0].values)).tolist() == [3]
    assert ranges(test) == [(20, 24)]


def test_psm_joins_labels_by_minute_whatever_its_spelling_and_order(tmp_path):
    options = write_psm(tmp_path)
    change_lines(
        tmp_path / "data/test.csv", lambda lines: [lines[0], *(x.replace(".0,", ",", 1) for x in lines[:0:-1])]
    )
    change_lines(tmp_path / "data/train.csv", lambda lines: lines[:11] + lines[13:])
    train, test = read("psm", **options).values()
    assert ranges(test) == [(20, 24)]
    assert np.array_equal(test.channels[0].values, waves(100, 25, 1)[:, 0])
    assert np.flatnonzero(np.isnan(train.channels[1].values)).tolist() == [10, 11]


def as_workbook(path, rows):
    with xlsxwriter.Workbook(path.with_suffix(".xlsx")) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)


def with_decimal_commas(path, rows):
    write_rows(path, [[str(cell).replace(".", ",") for cell in row] for row in rows], delimiter=";")


def without_banner(path, rows):
    write_rows(path, rows[1:])


def newest_first(path, rows):
    write_rows(path, rows[:2] + rows[:1:-1])


def with_row_numbers_and_remarks(path, rows):
    write_rows(path, [["", *rows[1], "Remarks"], *([number, *row, "seen"] for number, row in enumerate(rows[2:]))])


@pytest.mark.parametrize(
    "write", [with_row_numbers_and_remarks, write_rows, as_workbook, with_decimal_commas, without_banner, newest_first]
)
def test_swat_reads_the_same_however_it_was_exported(tmp_path, write):
    write(tmp_path / "SWaT_Dataset_Attack_v0.csv", swat_rows(SWAT_START, 100, range(20, 25)))
    (record,) = sources.read("swat", tmp_path)
    assert [channel.name for channel in record.channels] == ["FIT101", "LIT101", "MV101", "P101", "AIT201", "P202"]
    assert np.array_equal([channel.values for channel in record.channels[:5]], waves(100, 5, 100).T)
    assert (record.start, ranges(record)) == (SWAT_START, [(20, 24)])


def test_swat_times_without_seconds_leave_the_rows_in_place(tmp_path):
    rows = swat_rows(SWAT_START, 100, range(20, 25))
    write_rows(tmp_path / "SWaT_Dataset_Attack_v0.csv", rows[:2] + [[r[0][:17] + r[0][20:], *r[1:]] for r in rows[2:]])
    (record,) = sources.read("swat", tmp_path)
    assert (record.length, ranges(record)) == (100, [(20, 24)])


def test_swat_reads_one_version_of_the_normal_run(tmp_path):
    options = write_swat(tmp_path)
    write_rows(tmp_path / "Physical/SWaT_Dataset_Normal_v0.csv", swat_rows(datetime(2015, 12, 22, 16), 300))
    assert [record.length for record in sources.read("swat", **options)] == [180, 100]


def test_swat_in_the_layout_of_the_time_series_library(tmp_path):
    for name, attack in (("swat_train2.csv", 0), ("swat2.csv", 1)):
        rows = [[*row, float(attack * (step == 7))] for step, row in enumerate(waves(60, 3).tolist())]
        write_rows(tmp_path / name, [["FIT101", "LIT101", "MV101", "Normal/Attack"], *rows])
    train, test = sources.read("swat", tmp_path)
    assert (len(test.channels), ranges(train), ranges(test), test.start) == (3, [], [(7, 7)], None)


SMD = "ServerMachineDataset"


@pytest.mark.parametrize(
    ("kind", "write", "damage", "message"),
    [
        ("msl", write_telemanom, lambda f: (f / "labeled_anomalies.csv").unlink(), "holds no labeled_anomalies.csv"),
        ("msl", write_telemanom, lambda f: save(f / "data/data/test/T-9.npy", waves(50, 55)), "T-9.npy has 50 steps"),
        ("msl", write_telemanom, lambda f: save(f / "data/data/test/T-9.npy", np.ones(9)), "T-9.npy has the shape"),
        ("msl", write_telemanom, lambda f: save(f / "data/data/test/T-9.npy", np.array([{}])), "not an array of numb"),
        ("msl", write_telemanom, lambda f: (f / "data/data/test/T-9.npy").write_text("<html>"), "T-9.npy: it is not"),
        ("msl", write_telemanom, lambda f: save(f / "copy/test/T-9.npy", waves(100, 55)), "several copies of MSL"),
        ("smd", write_smd, lambda f: (f / SMD / "test_label/machine-1-1.txt").unlink(), "machine-1-1.txt is missing"),
        ("smd", write_smd, lambda f: (f / SMD / "test_label/machine-1-1.txt").write_text("0\n"), "1 labels for 100"),
        ("smd", write_smd, lambda f: (f / SMD / "test_label/machine-1-1.txt").write_text("2\n" * 100), "neither 0"),
        ("smd", write_smd, lambda f: (f / SMD / "train/machine-1-1.txt").write_text("1,2\n1"), "1-1.txt: it is cut"),
        ("psm", write_psm, lambda f: change_lines(f / "data/test.csv", lambda x: x[:50]), "49 rows for 100 labels"),
        ("psm", write_psm, lambda f: change_lines(f / "data/test_label.csv", lambda x: x[:50]), "test.csv: row 51"),
        (
            "swat",
            write_swat,
            lambda f: write_rows(
                f / "Physical/SWaT_Dataset_Attack_v0.csv", [r[:-1] for r in swat_rows(SWAT_START, 9)]
            ),
            "v0.csv: there is no column 'Normal/Attack'",
        ),
        (
            "swat",
            write_swat,
            lambda f: change_lines(f / "Physical/SWaT_Dataset_Attack_v0.csv", lambda x: [*x[:-1], x[-1][:-2]]),
            "v0.csv: row 102, column 'Normal/Attack': 'Norm' is not",
        ),
    ],
)
def test_damaged_files_are_refused_by_name(tmp_path, kind, write, damage, message):
    options = write(tmp_path)
    damage(tmp_path)
    with pytest.raises(UserError, match=message):
        read(kind, **options)


def test_changed_labels_reach_the_corpus(tmp_path, build):
    recipe = part("smd", {"kind": "smd", **write_smd(tmp_path / "data")}, "anomaly")
    build(recipe)
    (tmp_path / "data" / SMD / "test_label/machine-1-1.txt").write_text("1\n" + "0\n" * 99)
    assert [[0, 0]] in [example.meta["ranges"] for example in examples(build(recipe), split="test")]


def test_a_held_out_benchmark_keeps_its_training_half_for_training(tmp_path, build):
    source = {"kind": "psm", **write_psm(tmp_path / "data")}
    corpus = build(part("psm", source | {"train_on_test": True}, "anomaly"), holdout=[source])
    assert {one.record for example in examples(corpus, split="train") for one in example.series} == {"PSM/train"}


def test_training_on_test_labels_is_a_choice_that_the_manifest_records(tmp_path, build):
    source = {"kind": "psm", **write_psm(tmp_path / "data")}
    corpus = build(part("psm", source, "anomaly"))
    assert not manifest_of(corpus)["parts"][0]["notices"]
    assert {one.record for example in examples(corpus, split="train") for one in example.series} == {"PSM/train"}

    chosen = part("chosen", source | {"train_on_test": True}, "anomaly")
    corpus = build(chosen, out="chosen")
    assert "cannot be scored on the PSM benchmark" in manifest_of(corpus)["parts"][0]["notices"][0]
    assert [e.meta["ranges"] for e in examples(corpus, split="train") if e.meta.get("labelled")] == [[[20, 24]]]
    with pytest.raises(UserError, match="would train on the other's test data"):
        build(part("psm", source, "anomaly"), chosen, out="both")


@pytest.mark.parametrize(
    ("kind", "path", "name", "lengths", "expected"),
    [
        ("msl", "msl-smap", "T-9/", (439, 1096), [(780, 810), (890, 970)]),
        ("smap", "msl-smap/telemanom", "A-6/", (682, 4453), [(1890, 1930)]),
        ("msl", "msl-smap/tslib", "", (500, 1000), [(550, 750)]),
        ("smap", "msl-smap/tslib/SMAP", "", (500, 4800), [(4690, 4774)]),
        ("smd", "smd", "machine-1-6/", (500, 1000), [(246, 251), (653, 657)]),
        ("smd", "smd", "machine-3-3/", (500, 2000), [(739, 741), (1808, 1813)]),
        ("psm", "psm", "", (399, 199), [(89, 91)]),
    ],
)
def test_the_samples_have_their_known_ranges(samples, kind, path, name, lengths, expected):
    records = read(kind, path=samples / path)
    train, test = records[f"{name}train"], records[f"{name}test"]
    assert ((train.length, test.length), ranges(train), ranges(test)) == (lengths, [], expected)


def test_the_joins_agree_with_the_publishers_table(samples):
    with (samples / "msl-smap/full-label-table/labeled_anomalies.csv").open() as file:
        rows = sorted((row["chan_id"], row["spacecraft"], int(row["num_values"])) for row in csv.DictReader(file))
    for kind in (Msl, Smap):
        listed = [(name, steps) for name, craft, steps in rows if craft == kind.dataset and name != "P-2"]
        assert list(kind(path=".").joins("test").items()) == listed
