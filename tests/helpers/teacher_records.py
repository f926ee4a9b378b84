"""Small records for the tests of teachers' tasks."""

from datetime import datetime
from functools import cache

import numpy as np

from tsllm.schemas.frequency import Frequency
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
    noise = np.random.RandomState(0).standard_normal
    hours, days, steps = np.arange(168), np.arange(120), np.arange(200)
    load = 5200 + 1400 * np.sin(2 * np.pi * (hours - 9) / 24) + 90 * noise(168)
    sales = 310 - 1.4 * days + 22 * np.sin(2 * np.pi * days / 7) + 5 * noise(120)
    sales[83], sales[[20, 21, 22, 57]] = 468, np.nan
    warmth = -4 + 0.11 * steps + 0.6 * noise(200)
    damp = 88 - 0.17 * steps + 1.5 * noise(200)
    records = [
        _record("load", datetime(2021, 3, 1), "h", Channel("demand", load.round(1), "MW")),
        _record("sales", datetime(2023, 1, 1), "D", Channel("sales", sales.round())),
        _record(
            "climate",
            None,
            None,
            Channel("temperature", warmth.round(2), "°C"),
            Channel("humidity", damp.round(1), "%"),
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
    ]
    return {record.id: record for record in records}
