import numpy as np
import pytest
import wfdb

from tsllm import sources

from labelled_support import digital_ecg, write_ptbxl, write_wfdb
from readers_support import read, refusal


def commented(record, comments):
    write_wfdb(record, digital_ecg(1, 200), 100)
    with record.with_suffix(".hea").open("a") as header:
        header.write("".join(f"# {comment}\n" for comment in comments))


def test_a_recording_reads_as_it_does_in_ptbxl_however_it_is_named(tmp_path):
    (expected, *_) = read("ptbxl", **write_ptbxl(tmp_path))
    header = min(tmp_path.rglob("*.hea"))
    for end in (".hea", ".dat"):
        header.with_suffix(end).rename(tmp_path / f"my ecg{end}")
    for name in ("my ecg.hea", "my ecg.dat", "my ecg"):
        (record,) = read("wfdb", path=tmp_path / name)
        assert record.freq == expected.freq
        for ours, theirs in zip(record.channels, expected.channels, strict=True):
            assert (ours.name, ours.unit) == (theirs.name, theirs.unit)
            np.testing.assert_array_equal(ours.values, theirs.values)


def test_other_formats_units_and_rates(tmp_path):
    wave = np.sin(np.arange(720) * 2 * np.pi / 360)
    signals = np.column_stack([100 + 20 * wave, 1000 * wave, wave])
    wfdb.wrsamp("a", 360, ["mmHg", "uV", "mV"], ["ABP", "v5", "Lead II"], signals, fmt=["212"] * 3, write_dir=tmp_path)
    header = tmp_path / "a.hea"
    header.write_text(header.read_text().replace("uV", "\N{MICRO SIGN}V"), encoding="utf-8")
    (record,) = read("wfdb", path=header, rate=100)
    assert [(one.name, one.unit) for one in record.channels] == [("II", "mV"), ("V5", "mV"), ("ABP", "mmHg")]
    assert record.description == "A 2-lead ECG at 100 Hz."
    np.testing.assert_allclose(record.channels[1].values, np.sin(np.arange(200) * 2 * np.pi / 100), atol=0.02)


@pytest.mark.parametrize(
    ("comments", "labels"),
    [
        (["Age: 56", "Sex: Female", "Dx: AF, RBBB", "Rx: Unknown", "Hx: old infarct"], ("AF", "RBBB")),
        (["<age>: 56 <sex>: F <diagnoses> Coronary artery disease"], ("Coronary artery disease",)),
        (["56 F 1085 1629 x1", "Digoxin"], ()),
    ],
)
def test_comments_give_attributes_and_labels_apart(tmp_path, comments, labels):
    commented(tmp_path / "a", comments)
    (record,) = read("wfdb", path=tmp_path)
    assert (record.attributes, record.labels) == ({"age": "56", "sex": "female"}, labels)


def test_a_patient_stays_in_one_split(tmp_path):
    for number in range(12):
        commented(tmp_path / f"r{number}", [f"Patient ID: {number // 2}", f"Report: Text {number}."])
    records = read("wfdb", path=tmp_path, split=[0.5, 0, 0.5])
    assert len({(record.entities, record.split) for record in records}) == 6
    assert {record.split for record in records} == {"train", "test"} and records[0].report == "Text 0."


def test_a_damaged_recording_is_named(tmp_path):
    commented(tmp_path / "a", [])
    data = tmp_path / "a.dat"
    data.write_bytes(data.read_bytes()[:1000])
    assert "a.hea: it is no WFDB header, or its signal file is cut short" in refusal("wfdb", path=tmp_path)
    data.unlink()
    assert "a.dat is missing" in refusal("wfdb", path=tmp_path)
    for text, message in [
        ("", "no WFDB header"),
        ("a,b\n", "no WFDB header"),
        ("a 1 1 99999999\na.dat 16", "more than"),
    ]:
        (tmp_path / "a.hea").write_text(text)
        assert message in refusal("wfdb", path=tmp_path)


def test_a_dat_file_is_a_recording_only_beside_its_header(tmp_path):
    write_wfdb(tmp_path / "ecg", digital_ecg(1, 1000), 100)
    (tmp_path / "sensor.dat").write_text("day,level\n2024-01-01,3\n2024-01-02,5\n2024-01-03,4\n")
    assert len(sources.load(tmp_path / "ecg.dat")[0].channels) == 12
    assert sources.load(tmp_path / "sensor.dat")[0].channels[0].values.tolist() == [3, 5, 4]
