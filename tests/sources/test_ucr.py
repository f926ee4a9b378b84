from collections import Counter

import numpy as np
import pytest

from readers_support import lines, names, read, refusal, values, write

TS = lines("@problemName A", "@classLabel true up down", "@data", "1,2,3:4,5,6:up", "3,2,1:6,5,4:down")
ARFF = lines("@relation A", *(f"@attribute t{i} numeric" for i in "01"), "@attribute c {1,2}", "@data", "5,6,1")
RELATIONAL = lines(
    "@Relation A",
    "  @attribute bag relational",
    *(f"    @attribute t{i} numeric" for i in range(3)),
    "  @end bag",
    "@attribute activity {up,'Sit down'}",
    "@data",
    r"'1,2,3\n4,?,6','Sit down'",
)


def by_split(records, dataset):
    return [[r for r in records if (r.dataset, r.split) == (dataset, split)] for split in ("train", "test")]


def lengths(records):
    return min(record.length for record in records), max(record.length for record in records)


def gaps(records):
    return sum(np.isnan(record.channels[0].values).sum() for record in records)


def labels(records):
    return Counter(label for record in records for label in record.labels)


@pytest.mark.parametrize(("release", "chinatown_tests"), [("UCRArchive_2018", 345), ("tsc-site", 343)])
def test_the_ucr_samples_have_their_published_counts(release, chinatown_tests, samples):
    records = read("ucr", samples / "ucr" / release)
    train, test = by_split(records, "Chinatown")
    assert (len(train), len(test), lengths(test), values(train[0])[0]) == (20, chinatown_tests, (24, 24), 573)
    train, test = by_split(records, "DodgerLoopGame")
    assert (len(train), len(test), lengths(test), gaps(train), gaps(test)) == (20, 138, (288, 288), 65, 272)
    train, test = by_split(records, "PickupGestureWiimoteZ")
    assert (lengths(train), lengths(test), gaps(train)) == ((29, 361), (37, 324), 0)
    assert labels(train) == labels(test) == {str(label): 5 for label in range(1, 11)}


def test_all_releases_together_give_each_dataset_once(samples):
    records = read("ucr", samples / "ucr")
    sizes = {"Adiac": 60, "Chinatown": 365, "DodgerLoopGame": 158, "ECG200": 200, "PickupGestureWiimoteZ": 100}
    assert Counter(record.dataset for record in records) == sizes
    assert labels(by_split(records, "Chinatown")[1]) == {"1": 95, "2": 250}
    ecg, adiac = by_split(records, "ECG200")[0], by_split(records, "Adiac")[0]
    assert (labels(ecg), lengths(ecg), values(ecg[0])[0]) == ({"-1": 31, "1": 69}, (96, 96), 0.50205548)
    assert (lengths(adiac), values(adiac[0])[0]) == ((176, 176), 1.598)


def test_the_three_encodings_of_a_sample_agree(samples):
    folder = samples / "ucr" / "tsc-site" / "Chinatown"
    ts, arff, txt = (read("ucr", folder / f"Chinatown_TRAIN.{suffix}") for suffix in ("ts", "arff", "txt"))
    assert [r.to_json() for r in ts] == [r.to_json() for r in arff] == [r.to_json() for r in txt]


def test_the_uea_samples_have_their_published_counts(samples):
    records = read("uea", samples / "uea")
    train, test = by_split(records, "BasicMotions")
    assert labels(train) == labels(test) == dict.fromkeys(["Standing", "Running", "Walking", "Badminton"], 10)
    assert (len(train[0].channels), lengths(train), values(train[0])[0]) == (6, (100, 100), 0.079106)
    assert [r.to_json() for r in read("uea", samples / "uea" / "Multivariate_arff")] == [
        r.to_json() for r in train + test
    ]
    train, test = by_split(records, "JapaneseVowels")
    assert (len(test), len(train[0].channels), lengths(train), lengths(test)) == (370, 12, (7, 26), (7, 29))
    assert (labels(train), values(train[0])[0]) == ({str(label): 30 for label in range(1, 10)}, 1.860936)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("A_TRAIN.tsv", "-1\tNaN\t2.5\tNaN\t4\tNaN\tNaN\n"),
        ("A_TRAIN.txt", "  -1.0000000e+00   NaN   2.5000000e+00   NaN   4.0000000e+00   NaN\r\n"),
        ("A_TRAIN", "-1,NaN,2.5,NaN,4\n"),
        ("A_TRAIN.ts", "% Müller\n#note\n@UNIVARIATE true\n@classlabel true -1 1\n@DATA\n?,2.5,?,4:-1\n"),
        ("A_TRAIN.arff", "% note\n@Relation A\n@attribute a numeric\n@ATTRIBUTE c {-1,1}\n@Data\n?,2.5,?,4,?,-1\n"),
    ],
)
def test_in_every_format_trailing_nan_is_padding_and_any_other_a_gap(name, content, tmp_path):
    write(tmp_path / "A" / name, content)
    (record,) = read("ucr", tmp_path)
    assert (record.id, record.split, record.labels) == ("A/train/0", "train", ("-1",))
    assert values(record) == [None, 2.5, None, 4]


def test_copies_and_stray_files_are_not_datasets(tmp_path):
    for split in ("TRAIN", "TEST"):
        write(tmp_path / "Lightning2" / f"Lightning2_{split}.tsv", "1\t5\t6\n")
        for copy in [
            f"Missing_value_and_variable_length_datasets_adjusted/Lightning2/Lightning2_{split}.tsv",
            f"2015/Lighting2/Lighting2_{split}",
            *(f"Lightning2/Lightning2{variant}_{split}.ts" for variant in ("", "_eq", "_nmv", "_eq_nmv")),
            f"Lightning2/Lightning2Dimension1_{split}.arff",
        ]:
            write(tmp_path / copy, "")
    for stray in ("Lightning2.txt", "README.md", "desktop.ini"):
        write(tmp_path / "Lightning2" / stray, "prose")
    assert [record.id for record in read("ucr", tmp_path)] == ["Lightning2/train/0", "Lightning2/test/0"]


@pytest.mark.parametrize("files", [("train/A_TRAIN.tsv", "test/A_TEST.tsv"), ("A_TRAIN.tsv", "A_TEST.txt")])
def test_halves_in_different_folders_or_formats_are_both_read(files, tmp_path):
    for file in files:
        write(tmp_path / file, "1\t5\t6\n")
    assert [record.id for record in read("ucr", tmp_path)] == ["A/train/0", "A/test/0"]


def test_classes_come_from_both_splits_in_numeric_order(tmp_path):
    write(tmp_path / "A_TRAIN.tsv", "10\t1\n3\t1\n")
    write(tmp_path / "A_TEST.tsv", "4\t1\n")
    assert {record.classes for record in read("ucr", tmp_path)} == {("3", "4", "10")}


def test_rows_are_trusted_over_the_header_and_labels_keep_their_spelling(tmp_path):
    header = ["@equalLength true", "@seriesLength 9", "@dimensions 5", "@classLabel true 1.0 Badminton_Smash", "@data"]
    path = write(tmp_path / "A_TEST.ts", lines(*header, "1,2,3:4,5,?:1.0", "1:2:Badminton_Smash"))
    first, second = read("uea", path)
    assert (names(first), values(first, 1), second.length) == (["channel 1", "channel 2"], [4, 5, None], 1)
    assert first.labels + second.labels == ("1.0", "Badminton_Smash")


def test_a_time_stamp_may_contain_colons(tmp_path):
    row = "(2020-01-01 10:00:00,1.5),(2020-01-01 10:01:00,?),(2020-01-01 10:02:00,3):(2020-01-01 10:00:00,4):up"
    path = write(tmp_path / "A_TRAIN.ts", lines("@timeStamps true", "@classLabel true up", "@data", row))
    (record,) = read("uea", path)
    assert (values(record, 0), values(record, 1), record.labels) == ([1.5, None, 3], [4], ("up",))


def test_a_regression_target_is_no_class(tmp_path):
    (record,) = read("uea", write(tmp_path / "A_TRAIN.ts", lines("@targetlabel true", "@data", "1,2:0.25")))
    assert (values(record), record.labels, record.classes) == ([1, 2], ("0.25",), ())


def test_a_relational_row_holds_its_channels_in_one_string(tmp_path):
    (record,) = read("uea", write(tmp_path / "A_TRAIN.arff", RELATIONAL))
    assert (values(record, 0), values(record, 1), record.labels) == ([1, 2, 3], [4, None, 6], ("Sit down",))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("A_TRAIN.tsv", "", "holds no series"),
        ("A_TRAIN.ts", "", "empty or cut short"),
        ("A_TRAIN.arff", "", "empty or cut short"),
        ("A_TRAIN.tsv", "1\t2\t3\n1\t2", "line 2 has 1 values"),
        ("A_TRAIN.ts", TS[:-3], "line 5: the label 'do' is not in the header"),
        ("A_TRAIN.ts", TS[:-8], "line 5 has no label"),
        ("A_TRAIN.arff", ARFF + "7,2", "line 7 has 1 values"),
        ("A_TRAIN.arff", RELATIONAL[:-15], "not in quotes"),
        ("A_TRAIN.tsv", "date\tsales\n2020-01-01\t4\n", "line 1: 'sales' is not a number"),
        ("A_TRAIN.tsv", TS, "line 1"),
        ("A_TRAIN.ts", "1\t2\t3\n", "not a .ts file"),
        ("A_TRAIN.ts", TS.replace("\n", "\r"), "old Mac line ends"),
        ("A.tsv", "1\t2\t3\n", "is not a <Name>_TRAIN or <Name>_TEST file"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(name, content, cause, tmp_path):
    message = refusal("ucr", write(tmp_path / name, content))
    assert message.startswith(str(tmp_path / name)) and cause in message
