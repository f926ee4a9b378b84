import json
import shutil
from collections import Counter

import numpy as np
import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import locate
from tsllm.sources.ecg.questions import EcgQa

from labelled_support import (
    ECGS,
    QUESTIONS,
    digital_ecg,
    write_ecg_qa,
    write_mimic_qa,
    write_ptbxl,
    write_questions,
)
from support import examples, manifest_of, part


def read(kind, **options):
    return {record.id.partition("/")[2]: record for record in sources.read(kind, **options)}


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_ptbxl_finds_records_by_id_and_splits_by_fold(tmp_path):
    records = read("ptbxl", **write_ptbxl(tmp_path))
    splits = {"1": "train", "2": "train", "4": "train", "5": "validation", "7": "test", "1003": "train"}
    assert {id_: record.split for id_, record in records.items()} == splits
    last = records["1003"]
    assert last.entities == ("ptbxl:patient:501", "ptbxl:ecg:1003")
    assert [channel.name for channel in last.channels][2:7] == ["III", "aVR", "aVL", "aVF", "V1"]
    assert np.array_equal([channel.values for channel in last.channels], digital_ecg(1003, 1000).T / 1000)
    assert (last.channels[0].unit, last.freq.code(None)) == ("mV", "10ms")


@pytest.mark.parametrize(
    ("level", "first", "second"),
    [
        ("superclass", ["normal ECG"], ["myocardial infarction", "hypertrophy"]),
        ("subclass", ["normal ECG"], ["inferior myocardial infarction", "left ventricular hypertrophy"]),
        ("rhythm", ["sinus rhythm"], []),
        ("all", ["normal ECG", "sinus rhythm"], ["inferior myocardial infarction", "left ventricular hypertrophy"]),
    ],
)
def test_a_statement_with_likelihood_zero_is_a_label(tmp_path, level, first, second):
    records = read("ptbxl", **write_ptbxl(tmp_path), labels=level)
    assert (list(records["1"].labels), list(records["2"].labels)) == (first, second)
    assert {*first, *second} <= set(records["7"].classes)


def test_attributes_are_demographics_alone_and_age_300_is_no_age(tmp_path):
    records = read("ptbxl", **write_ptbxl(tmp_path))
    assert records["1"].attributes == {"age": "56", "sex": "female", "weight": "63 kg"}
    assert records["2"].attributes == {"age": "over 89", "sex": "male", "height": "170 cm"}
    assert records["4"].attributes == {"sex": "male"}
    assert records["7"].attributes["age"] == "90"
    assert records["1"].report == "normales ekg"
    assert records["2"].facts["heart_axis"] == "left axis deviation"


@pytest.mark.parametrize(
    ("present", "rate", "length", "derived"),
    [
        ((100, 500), None, 1000, False),
        ((100, 500), 500, 5000, False),
        ((500,), None, 5000, False),
        ((500,), 100, 1000, True),
    ],
)
def test_either_rate_is_enough(tmp_path, present, rate, length, derived):
    record = read("ptbxl", **write_ptbxl(tmp_path, present), rate=rate)["1"]
    assert (record.length, bool(record.window(record.channels[0]).derived)) == (length, derived)
    if derived:
        assert np.allclose(record.channels[1].values, digital_ecg(1, 5000)[:, 1].reshape(-1, 5).mean(axis=1) / 1000)


def test_path_may_be_the_table_or_the_folder_that_the_zip_was_unpacked_into(tmp_path):
    write_ptbxl(folder := tmp_path / "ptb-xl-a-large-publicly-available-electrocardiography-dataset-1.0.3")
    assert len(read("ptbxl", path=tmp_path)) == len(read("ptbxl", path=folder / "ptbxl_database.csv")) == len(ECGS)
    write_ptbxl(tmp_path / "1.0.1")
    with pytest.raises(UserError, match=r"several copies of PTB-XL.*1\.0\.1"):
        read("ptbxl", path=tmp_path)


def flip_a_byte(folder):
    data = bytearray((path := folder / "records100/00000/00002_lr.dat").read_bytes())
    data[100] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_byte, "00002_lr: lead III does not match its checksum"),
        (lambda f: (f / "records100/00000/00002_lr.dat").write_bytes(b"ab"), "00002_lr: .* 2 bytes, not 24,000"),
        (lambda f: (f / "records100/00000/00002_lr.dat").unlink(), "00002_lr: its .dat file is missing"),
        (lambda f: (f / "records100/00000/00002_lr.hea").write_text("<html>"), "00002_lr: .* not a WFDB header"),
        (lambda f: edit(f / "records100/00000/00002_lr.hea", ".dat 16", ".dat 212"), "format 16"),
        (lambda f: (f / "scp_statements.csv").unlink(), "scp_statements.csv is missing"),
        (lambda f: shutil.rmtree(f / "records100"), "no folder records100 or records500"),
        (lambda f: edit(f / "ptbxl_database.csv", "'PACE'", "'XYZ'"), "csv: row 4, column 'scp_codes'.*'XYZ'"),
        (lambda f: edit(f / "ptbxl_database.csv", "{'PACE': 100.0}", "f()"), "row 4, column 'scp_codes'"),
        (lambda f: edit(f / "ptbxl_database.csv", ",10,rec", ",11,rec"), "row 6, column 'strat_fold'"),
        (lambda f: edit(f / "ptbxl_database.csv", "\n2,502", "\n1,502"), "row 3, column 'ecg_id'.*earlier row"),
        (lambda f: edit(f / "ptbxl_database.csv", "records100/01", "../01"), "row 7, column 'filename_lr'"),
        (lambda f: edit(f / "ptbxl_database.csv", "patient_id", "patient"), "no column 'patient_id'"),
    ],
)
def test_damaged_ptbxl_is_refused_by_name(tmp_path, damage, message):
    options = write_ptbxl(tmp_path)
    damage(tmp_path)
    with pytest.raises(UserError, match=message):
        read("ptbxl", **options)


def test_missing_signals_are_counted_and_read_once_they_arrive(tmp_path, build):
    options = write_ptbxl(tmp_path / "data")
    (tmp_path / "data/records100/00000/00002_lr.hea").unlink()
    recipe = part("ecg", {"kind": "ptbxl", **options}, "classification")
    assert manifest_of(build(recipe))["parts"][0]["dropped"]["signal file is missing"] == 1
    write_ptbxl(tmp_path / "data")
    assert any("ptbxl:ecg:2" in example.entities for example in examples(build(recipe)))


def test_questions_on_one_ecg_come_together_across_files(tmp_path):
    records = read("ecg_qa", **write_ecg_qa(tmp_path))
    assert list(records) == ["train/1", "train/1+1003", "train/7", "train/1003+1", "validation/5+4", "test/2+4"]
    assert [(q.answer, q.is_set) for q in records["train/1"].questions] == [
        ("yes", False),
        ("none", True),
        ("lead I; lead V1", True),
    ]
    assert len({q.facts["question_type"] for record in records.values() for q in record.questions}) == 7


def test_one_wording_is_read_and_answers_do_not_depend_on_it(tmp_path):
    options = write_ecg_qa(tmp_path)
    usual, plain = (
        [q for record in read("ecg_qa", **options, wording=wording).values() for q in record.questions]
        for wording in (None, "template")
    )
    assert len(usual) == sum(map(len, QUESTIONS.values()))
    assert [q.text for q in usual] == [f"Tell me: {q.text}" for q in plain]
    assert [q.answer for q in usual] == [q.answer for q in plain]
    assert usual[-1].facts["answers"] == ["bigeminy (a, or b)", "qt interval"]


def test_two_ecgs_keep_their_order_and_say_which_is_the_previous(tmp_path):
    records = read("ecg_qa", **write_ecg_qa(tmp_path))
    pair = records["train/1003+1"]
    assert (pair.channels[0].name, pair.channels[12].name) == ("first ECG I", "second ECG I")
    assert np.array_equal(pair.channels[0].values, digital_ecg(1003, 1000)[:, 0] / 1000)
    assert pair.entities == ("ptbxl:patient:501", "ptbxl:ecg:1003", "ptbxl:ecg:1")
    assert pair.attributes["previous tracing"] == "second ECG"
    assert records["train/1+1003"].attributes["previous tracing"] == "first ECG"
    assert "previous tracing" not in records["test/2+4"].attributes


def test_question_types_can_be_chosen(tmp_path):
    options = write_ecg_qa(tmp_path)
    assert list(read("ecg_qa", **options, question_types="single-query")) == ["train/1"]
    with pytest.raises(UserError, match="Did you mean 'single-query'"):
        read("ecg_qa", **options, question_types="single_query")


def test_old_releases_read_like_the_new(tmp_path):
    write_ptbxl(tmp_path / "ptbxl")
    stage = ("single-query", "Which stage?", ["late stage of myocardial infarction"], [2])
    write_questions(tmp_path / "ecgqa", {"train/000000": [stage]}, ["template"])
    (tmp_path / "ecgqa/template/train/000000.json").rename(tmp_path / "ecgqa/template/train.json")
    assert read("ecg_qa", path=tmp_path / "ecgqa")["train/2"].questions[0].answer.startswith("old stage")


def test_signals_are_found_beside_the_questions_unless_that_is_ambiguous(tmp_path):
    path = write_ecg_qa(tmp_path)["path"]
    write_ptbxl(tmp_path / "ptb-xl-excerpt", ecgs=ECGS[:2])
    assert len(read("ecg_qa", path=path)) == len(read("ecg_qa", path=f"{path}/ecgqa/ptbxl/template")) == 6
    write_ptbxl(tmp_path / "ptb-xl-excerpt")
    with pytest.raises(UserError, match=r"several copies of PTB-XL\. Set `signals`"):
        read("ecg_qa", path=path)
    for name in ("ptb-xl", "ptb-xl-excerpt"):
        shutil.rmtree(tmp_path / name)
    with pytest.raises(UserError, match="Set the option `signals`"):
        read("ecg_qa", path=path)


def test_signals_may_lie_in_a_bucket(tmp_path):
    options, bucket = write_ecg_qa(tmp_path), locate(f"memory://{tmp_path.name}")
    bucket.fs.put(str(tmp_path), bucket.path, recursive=True)
    remote = [record.to_json() for record in sources.read("ecg_qa", bucket / "ecg-qa")]
    bucket.fs.rm(bucket.path, recursive=True)
    assert remote == [record.to_json() for record in sources.read("ecg_qa", **options)]


def test_questions_without_a_signal_are_counted(tmp_path, build):
    options = write_ecg_qa(tmp_path / "data")
    (tmp_path / "data/ptb-xl/records100/01000/01003_lr.hea").unlink()
    corpus = build(part("qa", {"kind": "ecg_qa", **options}, "qa"))
    assert manifest_of(corpus)["parts"][0]["dropped"]["questions whose signal file is missing"] == 2


def test_a_change_in_any_question_file_reaches_the_corpus(tmp_path, build):
    recipe = part("qa", {"kind": "ecg_qa", **write_ecg_qa(tmp_path / "data")}, "qa")
    build(recipe)
    edit(tmp_path / "data/ecg-qa/ecgqa/ptbxl/paraphrased/train/010000.json", "lead V1", "lead V2")
    assert ["lead I", "lead V2"] in [example.meta["answers"] for example in examples(build(recipe))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda text: text[:200], "010000.json: it is cut short"),
        (lambda text: text.replace('"answer"', '"reply"'), "010000.json: question 1, key 'answer'"),
        (lambda text: text.replace(": 10000", ": 0"), "sample_id 0 is already in 000000.json"),
    ],
)
def test_damaged_questions_are_refused_by_name(tmp_path, content, message):
    options = write_ecg_qa(tmp_path)
    path = tmp_path / "ecg-qa/ecgqa/ptbxl/paraphrased/train/010000.json"
    path.write_text(content(path.read_text()))
    with pytest.raises(UserError, match=message):
        read("ecg_qa", **options)


def test_mimic_takes_gain_and_lead_order_from_the_header(tmp_path):
    options = write_mimic_qa(tmp_path)
    records = read("ecg_qa", **options, rate=500)
    leads = {channel.name: channel.values for channel in records["train/40000001"].channels}
    assert list(leads)[3:6] == ["aVR", "aVL", "aVF"]
    assert np.array_equal(leads["aVF"], (digital_ecg(40000001, 5000)[:, 4] - 3) / 200)
    assert np.flatnonzero(np.isnan(leads["I"])).tolist() == [7]
    assert records["train/40000001"].entities == ("mimic:patient:10000032", "mimic:ecg:40000001")
    assert read("ecg_qa", path=options["path"])["train/40000001+40000002"].length == 1000


def test_the_mimic_version_is_restricted_however_it_was_chosen(tmp_path):
    mimic = write_mimic_qa(tmp_path)
    assert EcgQa(path=mimic["path"], terms="open").provenance().terms == "restricted"
    ptbxl = write_ecg_qa(tmp_path)  # now the folder holds both versions
    for options in (mimic, {"path": mimic["path"], "version": "mimic"}):
        assert EcgQa(**options).provenance().credentialed
        assert {record.dataset for record in sources.read("ecg_qa", **options)} == {"ECG-QA-MIMIC"}
    assert EcgQa(path=ptbxl["path"]).provenance().terms == "open"


def test_signals_equal_those_of_the_wfdb_package(tmp_path, samples):
    wfdb = pytest.importorskip("wfdb")
    mimic = read("ecg_qa", **write_mimic_qa(tmp_path), rate=500)["train/40000001"]
    fast = read("ptbxl", path=samples / "ptb-xl/1.0.1", rate=500)["9"]
    slow = read("ptbxl", path=samples / "ptb-xl/1.0.3")["108"]
    for record, path in (
        (mimic, tmp_path / "mimic-iv-ecg-1.0/files/p1000/p10000032/s40000001/40000001"),
        (fast, samples / "ptb-xl/1.0.1/records500/00000/00009_hr"),
        (slow, samples / "ptb-xl/1.0.3/records100/00000/00108_lr"),
    ):
        theirs = wfdb.rdrecord(path)
        columns = dict(zip(map(str.upper, theirs.sig_name), theirs.p_signal.T, strict=True))
        for channel in record.channels:
            np.testing.assert_array_equal(channel.values, columns[channel.name.upper()])


def test_the_ptbxl_samples_have_their_known_counts(samples):
    records = list(sources.read("ptbxl", samples / "ptb-xl/1.0.1"))
    assert Counter(record.split for record in records) == {"train": 276, "validation": 70, "test": 54}
    assert len({record.entities[0] for record in records}) == 369
    classes = Counter(name for record in records for name in record.facts.get("superclasses", ()))
    assert classes == {"NORM": 243, "STTC": 74, "CD": 58, "MI": 53, "HYP": 32}
    assert Counter(min(len(record.labels), 2) for record in records) == {0: 10, 1: 335, 2: 55}
    assert [sum(key not in r.attributes for r in records) for key in ("age", "height", "weight")] == [4, 296, 85]
    first = [round(channel.values[0] * 1000) for channel in records[0].channels]
    assert first == [-119, -55, 64, 86, -91, 4, -69, -31, 0, -26, -39, -79]
    assert read("ptbxl", path=samples / "ptb-xl/1.0.3")["108"].attributes["age"] == "over 89"


def test_the_ecg_qa_sample_reads_with_its_path_alone(samples):
    records = read("ecg_qa", path=samples / "ecg-qa")
    counts = Counter(record.split for record in records.values() for _ in record.questions)
    assert counts == {"train": 343 + 114, "validation": 24, "test": 8}
    first = next(q for q in records["test/46+81"].questions if q.facts["sample_id"] == 80009)
    assert first.answer == "pr interval"
    assert json.dumps(records["test/46+81"].to_json())
