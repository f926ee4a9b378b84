"""The series and records that the verifier's answer sets speak of."""

import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tsllm.pipelines.tasks.showing import measure
from tsllm.pipelines.teachers.ecg import heart_rates, is_ecg
from tsllm.pipelines.teachers.verifier import Evidence, tidy, verify
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.options import parse_yaml
from tsllm.schemas.record import Channel, Record


def _record(name, start, freq, *channels, **more):
    freq = freq and Frequency.parse(freq)
    return Record(name, name, list(channels), split="train", start=start, freq=freq, **more)


def heartbeats(per_minute, seconds=10, rate=100):
    """Twelve leads with a sharp QRS complex and a broad T wave in each beat."""
    time = np.arange(seconds * rate) / rate
    phase = (time - 0.3) % (60 / per_minute)
    beat = np.exp(-(((phase - 0.1) / 0.015) ** 2)) + 0.25 * np.exp(-(((phase - 0.33) / 0.05) ** 2))
    names = ["I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6"]
    gains = [0.7, 1.0, 0.3, -0.8, 0.2, 0.6, -0.7, -1.1, 0.5, 1.4, 1.2, 0.9]
    return [Channel(name, (gain * beat).round(3), "mV") for name, gain in zip(names, gains, strict=True)]


def _ecg(name, rate, age, sex, labels, report):
    attributes = {"age": str(age), "sex": sex}
    return _record(name, None, "10ms", *heartbeats(rate), labels=labels, report=report, attributes=attributes)


@cache
def subjects():
    from statsmodels.datasets import macrodata, nile, sunspots

    noise = np.random.RandomState(0).standard_normal
    hours, days, steps = np.arange(168), np.arange(120), np.arange(200)
    load = 5200 + 1400 * np.sin(2 * np.pi * (hours - 9) / 24) + 90 * noise(168)
    sales = 310 - 1.4 * days + 22 * np.sin(2 * np.pi * days / 7) + 5 * noise(120)
    sales[83], sales[[20, 21, 22, 57]] = 468, np.nan
    warmth = -4 + 0.11 * steps + 0.6 * noise(200)
    damp = 88 - 0.17 * steps + 1.5 * noise(200)
    strain = np.where(steps[:150] < 90, 0.0042, 0.0071) + 0.0002 * noise(150)
    macro = macrodata.load_pandas().data[-80:]
    records = [
        _record("nile", datetime(1871, 1, 1), "Y", Channel("volume", nile.load_pandas().data["volume"])),
        _record("sun", datetime(1889, 1, 1), "Y", Channel("sunspots", sunspots.load_pandas().endog.iloc[-120:])),
        _record("load", datetime(2021, 3, 1), "h", Channel("demand", load.round(1), "MW")),
        _record("sales", datetime(2023, 1, 1), "D", Channel("sales", sales.round())),
        _record(
            "climate",
            None,
            None,
            Channel("temperature", warmth.round(2), "°C"),
            Channel("humidity", damp.round(1), "%"),
        ),
        _record("strain", None, "s", Channel("strain", strain.round(5))),
        _record(
            "macro",
            datetime(1989, 10, 1),
            "Q",
            Channel("gdp", macro["realgdp"], "billion dollars"),
            Channel("unemployment", macro["unemp"], "%"),
        ),
        _record(
            "wrist",
            None,
            None,
            Channel("acceleration", (2 * np.sin(2 * np.pi * steps / 20) + 0.2 * noise(200)).round(2)),
            labels=("walking",),
            classes=("walking", "running", "standing", "badminton"),
        ),
        _ecg("normal", 64, 56, "female", ("normal ECG", "sinus rhythm"), "sinusrhythmus normales ekg"),
        _ecg(
            "infarct",
            48,
            71,
            "male",
            ("inferior myocardial infarction", "left anterior fascicular block", "sinus bradycardia"),
            "sinusbradykardie ueberdrehter linkstyp linksanteriorer hemiblock inferiorer infarkt alt",
        ),
        _ecg(
            "fibrillation",
            112,
            80,
            "female",
            ("atrial fibrillation", "left ventricular hypertrophy", "non-specific ST depression"),
            "atrial fibrillation. voltages are high in chest leads suggesting lvh. st segments are depressed in v5,6.",
        ),
        _ecg(
            "block",
            75,
            63,
            "male",
            ("complete right bundle branch block", "first degree AV block", "sinus rhythm"),
            "sinusrytm av-block i högersidigt skänkelblock",
        ),
    ]
    return {record.id: record for record in records}


class Case(NamedTuple):
    subject: str
    text: str
    is_correct: bool


_SLOT = re.compile(r"\[\[(.*?)\|(.*?)\]\]")


def cases(file):
    """Each correct answer, the same with one error planted at each of its marks, and the wrong ones."""
    found = []
    for subject, answers in parse_yaml(Path(file).read_text("utf-8"), str(file)).items():
        for text in answers.get("correct", ()):
            found.append(Case(subject, _SLOT.sub(r"\1", text), True))
            for slot in _SLOT.finditer(text):
                planted = text[: slot.start()] + slot[2] + text[slot.end() :]
                found.append(Case(subject, _SLOT.sub(r"\1", planted), False))
        found += [Case(subject, text, False) for text in answers.get("wrong", ())]
    return found


@cache
def evidence_on(subject):
    """As the tasks gather it."""
    record = subjects()[subject]
    if is_ecg(record):
        return Evidence(record, labelled=True, heart_rates=heart_rates(record))
    return Evidence(record, measure([record.window(channel) for channel in record.channels]), labelled=True)


def mistakes(file):
    """The correct answers that the verifier rejects, the wrong ones that it accepts, and how many each set has."""
    judged = [(case, verify(tidy(case.text), evidence_on(case.subject))) for case in cases(file)]
    rejected = [(case, verdict) for case, verdict in judged if case.is_correct and verdict.fault]
    missed = [case for case, verdict in judged if not case.is_correct and not verdict.fault]
    correct = sum(case.is_correct for case, _ in judged)
    return rejected, missed, correct, len(judged) - correct
