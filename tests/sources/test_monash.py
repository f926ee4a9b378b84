from datetime import datetime

import numpy as np
import pytest

from tsllm.schemas.frequency import Frequency

from readers_support import read, refusal, tsf, values, write

ROW = "T1:2020-01-01 00-00-00:1,2,3"
# series, points, missing
SAMPLES = {
    "bitcoin": (18, 82_458, 8_088),
    "car_parts": (2_674, 136_374, 6_122),
    "covid_deaths": (266, 56_392, 0),
    "elecdemand": (1, 17_520, 0),
    "electricity_weekly": (321, 50_076, 0),
    "fred_md": (107, 77_896, 0),
    "hospital": (767, 64_428, 0),
    "m3_monthly": (1_428, 167_562, 0),
    "m4_hourly": (414, 373_372, 0),
    "nn5_daily": (111, 87_801, 1_677),
    "solar_weekly": (137, 7_124, 0),
    "sunspot": (1, 73_924, 3_240),
    "tourism_monthly": (366, 109_280, 0),
    "tourism_quarterly": (427, 42_544, 0),
    "traffic_weekly": (862, 89_648, 0),
    "us_births": (1, 7_305, 0),
}


def test_the_samples_have_their_published_counts(samples):
    found = {}
    for record in read("monash", samples / "monash"):
        found.setdefault(record.dataset, []).append(record)
    arrays = {name: np.concatenate([r.channels[0].values for r in records]) for name, records in found.items()}
    assert {name: (len(found[name]), len(a), np.isnan(a).sum()) for name, a in arrays.items()} == SAMPLES
    m4, sunspot, demand = (found[name][0] for name in ("m4_hourly", "sunspot", "elecdemand"))
    assert (m4.id, values(m4)[:3], m4.cuts) == ("m4_hourly/T1", [605, 586, 586], (652, 700))
    assert (sunspot.start, values(sunspot)[:2]) == (datetime(1818, 1, 8), [65, None])
    assert (demand.start, demand.freq) == (datetime(2014, 1, 1, 0, 0, 1), Frequency(30, "min"))


def test_windows_line_ends_and_cp1252_comments_are_read(tmp_path):
    data = b"# Godahewa \x96 Bergmeir\n" + tsf("T1:1818-01-08 00-00-01:1.5,?,3").encode()
    (record,) = read("monash", write(tmp_path / "a.tsf", data.replace(b"\n", b"\r\n")))
    assert (values(record), record.start) == ([1.5, None, 3], datetime(1818, 1, 8, 0, 0, 1))


def test_attributes_differ_between_files_and_the_start_may_be_absent(tmp_path):
    attributes = ["series_name string", "station string", "height numeric"]
    (record,) = read("monash", write(tmp_path / "a.tsf", tsf("T1:Oslo:12:1,2", attributes=attributes, frequency=None)))
    assert (record.id, record.item, record.start, record.freq) == ("a/T1", "Oslo, 12", None, None)


def test_the_last_horizon_is_test_and_the_one_before_validation(tmp_path):
    rows = [f"T{n}:2020-01-01 00-00-00:" + ",".join("1" * n) for n in (20, 4)]
    assert [r.cuts for r in read("monash", write(tmp_path / "a.tsf", tsf(*rows, horizon=3)))] == [(14, 17), (0, 1)]
    assert read("monash", write(tmp_path / "b.tsf", tsf(*rows)))[0].cuts == (16, 18)


def test_an_imputed_copy_is_read_only_where_it_is_the_only_one(tmp_path):
    write(tmp_path / "nn5_dataset_without_missing_values.tsf", tsf(ROW))
    assert values(read("monash", tmp_path)[0]) == [1, 2, 3]
    write(tmp_path / "nn5_dataset_with_missing_values.tsf", tsf(ROW.replace("2,3", "?,3")))
    assert [(record.dataset, values(record)) for record in read("monash", tmp_path)] == [("nn5", [1, None, 3])]


def test_repeated_names_still_give_unique_ids(tmp_path):
    assert [record.id for record in read("monash", write(tmp_path / "a.tsf", tsf(ROW, ROW)))] == ["a/T1#0", "a/T1#1"]


def test_datasets_are_chosen_by_name_and_a_misspelt_name_is_refused(tmp_path):
    for name in ("m4_hourly", "m4_daily", "hospital"):
        write(tmp_path / f"{name}_dataset.tsf", tsf(ROW))
    assert [record.dataset for record in read("monash", tmp_path, exclude="m4_*")] == ["hospital"]
    assert "Did you mean 'hospital'?" in refusal("monash", tmp_path, exclude="hosptal")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty or cut short"),
        (tsf(), "holds no series"),
        (tsf(ROW)[:40], "empty or cut short"),
        (tsf(ROW, "T2:2020-01"), "line 8 has 2 fields"),
        (tsf(ROW + ","), "line 7: a value is empty; the file may be cut short"),
        (tsf(ROW, ROW[:-2], equallength="true"), "the last series has 2 values"),
        (tsf(ROW + "x"), "line 7: '3x' is not a number"),
        (tsf(ROW.replace("01-01", "13-01")), "is not a date"),
        (tsf(ROW, horizon="many"), "@horizon is 'many'"),
        (tsf(ROW, frequency="often"), "'often' is not a frequency"),
        ("date,value\n2020-01-01,1\n", "not a .tsf file"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(content, cause, tmp_path):
    message = refusal("monash", write(tmp_path / "a.tsf", content))
    assert message.startswith(str(tmp_path / "a.tsf")) and cause in message
