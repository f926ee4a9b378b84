"""Small file sets in the layouts of the labelled datasets, and a short way from a record to its examples.

Each `write_*` fills a folder with invented values and returns the options of its source.
"""

import contextlib
import csv
import json
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tsllm.pipelines.tasks import Dice, Drop, Kit
from tsllm.schemas.record import Channel, Record

PTBXL_LEADS = ["I", "II", "III", "AVR", "AVL", "AVF", "V1", "V2", "V3", "V4", "V5", "V6"]
MIMIC_LEADS = ["I", "II", "III", "aVR", "aVF", "aVL", "V1", "V2", "V3", "V4", "V5", "V6"]


def write_rows(path, rows, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n", **dialect).writerows(rows)


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, array)


def waves(steps, channels, seed=0):
    """Shaped (steps, channels): sines of several periods with a little noise."""
    rng = np.random.default_rng(seed)
    angles = 2 * np.pi * np.arange(steps)[:, None] / rng.integers(9, 30, channels)
    return (np.sin(angles) + 0.05 * rng.standard_normal((steps, channels))).round(6)


def digital_ecg(seed, steps):
    return (waves(steps, 12, seed) * 500).astype("<i2")


def write_wfdb(record, digital, rate, gain=1000, leads=PTBXL_LEADS, baseline=0, after=""):
    record.parent.mkdir(parents=True, exist_ok=True)
    record.with_suffix(".dat").write_bytes(digital.tobytes())
    lines = [f"{record.name} 12 {rate} {len(digital)}{after}"] + [
        f"{record.name}.dat 16 {gain}.0({baseline})/mV 16 0 {column[0]} {int(column.sum()) % 65536} 0 {lead}"
        for lead, column in zip(leads, digital.T, strict=True)
    ]
    record.with_suffix(".hea").write_text("\n".join(lines) + "\n")


# ecg_id, patient_id, age, sex, height, weight, recording_date, report, scp_codes, heart_axis, strat_fold
ECGS = [
    (1, 501, 56.0, 1, "", 63.0, "1990-01-01 09:00:00", "normales   ekg", {"NORM": 100.0, "SR": 0.0}, "", 3),
    (2, 502, 300.0, 0, 170.0, "", "1990-02-01 09:00:00", "alter infarkt", {"IMI": 15.0, "LVH": 0.0}, "LAD", 1),
    (4, 503, "", 0, "", "", "1990-03-01 09:00:00", "pacemaker ekg", {"PACE": 100.0}, "", 8),
    (5, 504, 41.0, 1, "", "", "1990-04-01 09:00:00", "vÄnster hypertrofi", {"LVH": 50.0, "SR": 0.0}, "MID", 9),
    (7, 505, 90.0, 0, "", "", "1990-05-01 09:00:00", "av block", {"1AVB": 100.0}, "", 10),
    (1003, 501, 58.0, 1, "", 65.0, "1992-01-01 09:00:00", "infarkt", {"IMI": 100.0, "SR": 0.0}, "", 3),
]  # fmt: skip
STATEMENTS = [
    ["", "description", "diagnostic", "form", "rhythm", "diagnostic_class", "diagnostic_subclass"],
    ["NORM", "normal ECG", 1.0, "", "", "NORM", "NORM"],
    ["NDT", "non-diagnostic T abnormalities", 1.0, 1.0, "", "STTC", "STTC"],
    ["IMI", "inferior myocardial infarction", 1.0, "", "", "MI", "IMI"],
    ["LVH", "left ventricular hypertrophy", 1.0, "", "", "HYP", "LVH"],
    ["1AVB", "first degree AV block", 1.0, "", "", "CD", "_AVB"],
    ["SR", "sinus rhythm", "", "", 1.0, "", ""],
    ["PACE", "normal functioning artificial pacemaker", "", "", 1.0, "", ""],
]


def write_ptbxl(folder, rates=(100,), ecgs=ECGS):
    header = "ecg_id patient_id age sex height weight recording_date report scp_codes heart_axis strat_fold"
    rows = [[*header.split(), "filename_lr", "filename_hr"]]
    for id_, patient, *rest in ecgs:
        stem = f"{id_ // 1000 * 1000:05}/{id_:05}"
        names = {100: f"records100/{stem}_lr", 500: f"records500/{stem}_hr"}
        rows.append([id_, float(patient), *rest, *names.values()])
        for rate in rates:
            write_wfdb(folder / names[rate], digital_ecg(id_, 10 * rate), rate)
    write_rows(folder / "ptbxl_database.csv", rows)
    write_rows(folder / "scp_statements.csv", STATEMENTS)
    return {"path": str(folder)}


# question_type, question, answer, ecg_id; by the name of the file
QUESTIONS = {
    "train/000000": [
        ("single-verify", "Is this a normal ECG?", ["yes"], [1]),
        ("single-verify", "Is there hypertrophy?", ["not sure"], [7]),
        ("single-choose", "Which is shown, a block or hypertrophy?", ["none"], [1]),
    ],
    "train/010000": [
        ("single-query", "Which leads are noisy?", ["lead V1", "lead I"], [1]),
        ("comparison_consecutive-verify", "Is the recent tracing still normal?", ["no"], [1, 1003]),
        ("comparison_consecutive-query", "What is gone since the previous tracing?", ["none"], [1003, 1]),
    ],
    "valid/00000": [("comparison_irrelevant-verify", "Is the second ECG normal too?", ["no"], [5, 4])],
    "test/00000": [("comparison_irrelevant-query", "What is new?", ["qt interval", "bigeminy (a, or b)"], [2, 4])],
}


def write_questions(folder, questions=QUESTIONS, wordings=("template", "paraphrased")):
    for wording in wordings:
        for name, own in questions.items():
            entries = [
                {
                    "template_id": 1,
                    "question_id": 0,
                    "sample_id": sample,
                    "question_type": kind,
                    "attribute_type": "scp_code",
                    "question": text if wording == "template" else f"Tell me: {text}",
                    "answer": answer if wording == "template" else answer[::-1],
                    "ecg_id": ids,
                    "attribute": None if len(ids) > 1 else ["a"],
                }
                for sample, (kind, text, answer, ids) in enumerate(own, int(name.partition("/")[2]))
            ]
            path = folder / wording / f"{name}.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(entries, indent=4))


def write_ecg_qa(folder):
    write_questions(folder / "ecg-qa/ecgqa/ptbxl")
    return {"path": str(folder / "ecg-qa"), "signals": write_ptbxl(folder / "ptb-xl")["path"]}


def write_mimic_qa(folder):
    rows = [["subject_id", "study_id", "file_name", "ecg_time", "path"]]
    for study, day in ((40000001, 2), (40000002, 1)):
        path = f"files/p1000/p10000032/s{study}/{study}"
        rows.append([10000032, study, study, f"2180-07-0{day} 08:44:00", path])
        digital = digital_ecg(study, 5000)
        digital[7, 0] = -32768
        write_wfdb(folder / "mimic-iv-ecg-1.0" / path, digital, 500, 200, MIMIC_LEADS, 3, " 08:44:00 23/07/2180")
    write_rows(folder / "mimic-iv-ecg-1.0/record_list.csv", rows)
    questions = {
        "train/000000": [
            ("single-verify", "Is this a normal ECG?", ["yes"], [40000001]),
            ("comparison_consecutive-verify", "Has it changed?", ["no"], [40000001, 40000002]),
        ]
    }
    write_questions(folder / "ecg-qa/ecgqa/mimic-iv-ecg", questions)
    return {"path": str(folder / "ecg-qa"), "signals": str(folder / "mimic-iv-ecg-1.0")}


def write_telemanom(folder):
    """T-10 has no row, and P-2 has two."""
    for seed, (name, columns) in enumerate({"M-1": 55, "T-9": 55, "T-10": 55, "A-1": 25, "P-2": 25}.items()):
        for half, steps in (("train", 180), ("test", 100)):
            array = (waves(steps, columns, seed + steps) > 0.9).astype(float)
            array[:, 0] = waves(steps, 1, seed + steps)[:, 0]
            save(folder / "data/data" / half / f"{name}.npy", array)
    rows = [
        ["chan_id", "spacecraft", "anomaly_sequences", "class", "num_values"],
        ["P-2", "SMAP", "[[50, 70]]", "[point]", 100],
        ["A-1", "SMAP", "[[5, 5]]", "[point]", 100],
        ["P-2", "SMAP", "[[40, 60]]", "[point]", 100],
        ["M-1", "MSL", "[[90, 99], [10, 19]]", "[point, contextual]", 100],
        ["T-9", "MSL", "[[0, 3]]", "[point]", 100],
    ]
    write_rows(folder / "labeled_anomalies.csv", rows)
    return {"path": str(folder)}


def write_joined(folder, dataset, train, test, labels):
    for name, array in {"train": train, "test": test, "test_label": labels}.items():
        save(folder / dataset / f"{dataset}_{name}.npy", array)
    return {"path": str(folder)}


def write_smd(folder, labels="test_label"):
    top = folder / "ServerMachineDataset"
    for seed, machine in enumerate(("machine-1-1", "machine-3-10", "machine-3-2")):
        write_rows(top / "train" / f"{machine}.txt", waves(180, 38, seed).tolist())
        write_rows(top / "test" / f"{machine}.txt", waves(100, 38, seed + 9).tolist())
        write_rows(top / labels / f"{machine}.txt", [[int(20 <= step < 25)] for step in range(100)])
        write_rows(top / "interpretation_label" / f"{machine}.txt", [["60-70:1", 2]])
    return {"path": str(folder)}


def write_psm(folder):
    """Minute 180 is in both files, and the training file has an empty cell."""
    header = ["timestamp_(min)", *(f"feature_{i}" for i in range(25))]
    train = [[float(minute), *row] for minute, row in enumerate(waves(181, 25).tolist())]
    train[3][1] = ""
    write_rows(folder / "data/train.csv", [header, *train])
    test = [[float(minute), *row] for minute, row in enumerate(waves(100, 25, 1).tolist(), 180)]
    write_rows(folder / "data/test.csv", [header, *test])
    labels = [[float(minute), int(200 <= minute < 205)] for minute in range(180, 280)]
    write_rows(folder / "data/test_label.csv", [[header[0], "label"], *labels])
    return {"path": str(folder)}


SWAT_SENSORS = ["FIT101", "LIT101", " MV101", "P101", " AIT201", "P202"]


def swat_rows(start, steps, attacked=()):
    """With a banner above the header, stray spaces, a constant actuator and the misspelt label."""
    rows = [["", "P1", "", "", "", "P2", "", ""], [" Timestamp", *SWAT_SENSORS, "Normal/Attack"]]
    for step, values in enumerate(waves(steps, 5, steps).tolist()):
        time = (start + timedelta(seconds=step)).strftime(" %d/%m/%Y %I:%M:%S %p")
        label = "Normal" if step not in attacked else "A ttack" if step % 2 else "Attack"
        rows.append([time, *values, 1, label])
    return rows


SWAT_START = datetime(2016, 1, 2, 12, 59, 30)  # the day could be the month, and the hour passes one o'clock


def write_swat(folder):
    write_rows(folder / "Physical/SWaT_Dataset_Normal_v1.csv", swat_rows(datetime(2015, 12, 22, 16, 30), 180))
    write_rows(folder / "Physical/SWaT_Dataset_Attack_v0.csv", swat_rows(SWAT_START, 100, range(20, 25)))
    return {"path": str(folder)}


def write_monster(folder, cases=None, name="Toy-2", label_letter="y"):
    cases = waves(20, 3 * 16).reshape(20, 3, 16).astype(np.float32) if cases is None else cases
    save(folder / name / f"{name}_X.npy", cases)
    save(folder / name / f"{name}_{label_letter}.npy", np.arange(len(cases)) % 3 * 5)
    for fold in range(5):
        write_rows(folder / name / f"test_indices_fold_{fold}.txt", [[row] for row in range(fold, len(cases), 5)])
    return {"path": str(folder)}


HOUR = 720  # steps of the sleep recordings


def write_sleep(folder, nights=None, hours=20, row_group_size=10_000):
    """`nights` has, for each series, the onset and the wake-up of each night in hours, or None."""
    nights = nights or {f"00000000000{letter}": [(6, 14)] for letter in "abc"}
    tables, rows = [], [["series_id", "night", "event", "step", "timestamp"]]
    for seed, (series, own) in enumerate(nights.items()):
        steps = np.arange(int(hours * HOUR))
        awake = np.ones(len(steps))
        for night, times in enumerate(own, 1):
            for event, hour in zip(("onset", "wakeup"), times, strict=True):
                rows.append([series, night, event, "" if hour is None else int(hour * HOUR), ""])
            if None not in times:
                awake[int(times[0] * HOUR) : int(times[1] * HOUR)] = 0
        times = np.datetime64("2018-08-14T15:30:00") + steps * np.timedelta64(5, "s")
        columns = {
            "series_id": pa.array([series] * len(steps), pa.large_string()),
            "step": steps.astype(np.uint32),
            "timestamp": pa.array(np.char.add(times.astype(str), "-0400"), pa.large_string()),
            "anglez": (40 * waves(len(steps), 1, seed)[:, 0]).astype(np.float32),
            "enmo": (awake / 4).astype(np.float32),
        }
        tables.append(pa.table(columns))
    write_rows(folder / "train_events.csv", rows)
    pq.write_table(pa.concat_tables(tables), folder / "train_series.parquet", row_group_size, compression="zstd")
    pq.write_table(tables[0].slice(0, 150), folder / "test_series.parquet")
    return {"path": str(folder)}


def write_recordings(folder):
    for number in range(3):
        write_wfdb(folder / f"r{number}", digital_ecg(number, 200), 100)
    return {"path": str(folder)}


WRITERS = {
    "wfdb": write_recordings,
    "ptbxl": write_ptbxl,
    "ecg_qa": write_ecg_qa,
    "msl": write_telemanom,
    "smap": write_telemanom,
    "psm": write_psm,
    "smd": write_smd,
    "swat": write_swat,
    "sleep": write_sleep,
    "monster": write_monster,
}


def record_of(*columns, **fields):
    channels = [Channel(f"c{number}", np.array(values, dtype=float)) for number, values in enumerate(columns)]
    return Record("record", "toy", channels, **({"split": "train"} | fields if "cuts" not in fields else fields))


def made(task, record, count=None):
    """Pairs of a split and an example: `count` draws from each group, or one for each of its positions."""
    kit = Kit({prompt: task.wordings(prompt) for prompt in task.prompts()}, 4096)
    for span in record.spans():
        for index, group in enumerate(task.candidates(record, span)):
            for number in range(count or len(group.positions)):
                dice = Dice(f"{span} {index} {number}")
                position = int(dice.choice(group.positions) if count else group.positions[number])
                with contextlib.suppress(Drop):
                    yield span.split, task.make(record, span, group, position, dice, kit)


def source_values(record, series):
    channel = next(channel for channel in record.channels if channel.name == series.name)
    return channel.values[series.offset : series.offset + len(series.values)]
