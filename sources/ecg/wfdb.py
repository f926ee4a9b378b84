"""The `wfdb` source: your own ECG recordings, each a .hea header with its signal file."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import Field
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.storage import read_text
from tsllm.sources.base import About, Chunk
from tsllm.sources.classes import settle_classes
from tsllm.sources.ecg.waveforms import LEADS, at_rate, lead_name
from tsllm.sources.file_sets import FileSetSource, digest, naming, required, stamp
from tsllm.sources.split_names import split_of_folder
from tsllm.sources.splits import SplitRule

MAX_SAMPLES = 50_000_000  # of all signals of one recording, which is held whole

_RECORDS_PER_CHUNK = 256
_SIGNAL_SUFFIXES = (".dat", ".mat")
_MILLIVOLTS = {"v": 1000.0, "mv": 1.0, "uv": 0.001, "nv": 0.000001}
_ATTRIBUTES = ("age", "sex", "height", "weight")
# What a comment's key may be called, in lower case.
_KEYS = {
    "sex": "sex|gender",
    "labels": "dx|diagnos[ie]s|labels?|reason for admission",
    "report": "report|interpretation|conclusion",
    "patient": "(patient|subject)([ _]?id)?",
}
_PAIR = re.compile(r"<([^<>]+)>:?([^<]*)|^([^:<]+):(.*)")
_UNKNOWN = ("", "?", "n/a", "na", "nan", "none", "unknown")


class Wfdb(FileSetSource):
    """Reads one WFDB recording, named by any of its files, or a folder of them.

    Comments in a header, such as `# Age: 56`, give the age, sex, height and weight that prompts show. `Diagnosis` or
    `Dx` gives the labels and `Report` the report, which no prompt shows. Recordings are split by `Patient`.
    """

    about = About("Your own ECG recordings in WFDB format", "Not stated", domain="ECG")

    rate: int | None = Field(
        None, ge=1, description="Bring faster signals down to this many samples a second. PTB-XL is read at 100."
    )

    @property
    def location(self) -> UPath:
        """A recording is named by its header, its signal file, or the name that they share."""
        given = super().location
        if given.suffix in _SIGNAL_SUFFIXES:
            return required(given.with_suffix(".hea"), "the header of the recording")
        header = given.with_name(f"{given.name}.hea")
        return header if not given.exists() and header.exists() else given

    def inputs(self) -> list[Chunk]:
        names = self.files(lambda name: name.endswith(".hea"), "WFDB header (.hea)")
        dataset = self.location.name if names[0] else self.location.stem
        groups = [names[first : first + _RECORDS_PER_CHUNK] for first in range(0, len(names), _RECORDS_PER_CHUNK)]
        return [Chunk(dataset, own[0], facts={"headers": own, "stamp": stamp(self._files(own))}) for own in groups]

    def _files(self, headers: list[str]) -> list[UPath]:
        suffixes = (".hea", *_SIGNAL_SUFFIXES)
        return [file for name in headers for end in suffixes if (file := self.file(name).with_suffix(end)).exists()]

    def scan(self, whole: Chunk) -> list[Chunk]:
        files = self._files(headers := whole.facts["headers"])
        labels = {label for name in headers for label in _labels(_comments(read_text(self.file(name))))}
        facts = {"headers": headers, "digest": digest(files), "classes": sorted(labels)}
        return [replace(whole, size=sum(file.stat().st_size for file in files), facts=facts)]

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        return settle_classes(chunks)

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return SplitRule("patient", self.split)

    def read(self, chunk: Chunk) -> Iterator[Record]:
        for name in chunk.facts["headers"]:
            text = read_text(header := self.file(name))
            with naming(header):
                channels, rate = _signals(header, text, self.rate)
            comments, path = _comments(text), PurePosixPath(name or header.name)
            folders = path.parent.parts
            patient = comments.get("patient") or next(
                (folder for folder in reversed(folders) if re.fullmatch(r"(?i)(p|patient|subject)[_-]?\d+", folder)),
                str(path.with_suffix("")),
            )
            stated = next(filter(None, map(split_of_folder, folders)), None)
            leads = sum(channel.unit == "mV" for channel in channels)
            record = Record(
                f"{chunk.dataset}/{path.with_suffix('')}" if name else chunk.dataset,
                chunk.dataset,
                channels,
                split=stated or self.split.of_entity(patient),
                freq=Frequency.of_step(round(1e6 / rate)),
                entities=(f"{chunk.dataset}:{patient}",),
                local_entities=True,
                description=f"A {f'{leads}-lead ECG' if leads else 'recording'} at {rate:g} Hz.",
                labels=_labels(comments),
                classes=tuple(chunk.facts["classes"]),
                multi_label=True,
                attributes={key: comments[key] for key in _ATTRIBUTES if key in comments},
                report=comments.get("report"),
            )
            yield at_rate(record, rate, self.rate) if self.rate and self.rate < rate else record


def _comments(header: str) -> dict[str, str]:
    """From `# Age: 56`, `# <age>: 56 <sex>: F`, and MIT-BIH's `# 56 F ...`."""
    found: dict[str, str] = {}
    for line in re.findall(r"(?m)^\s*#\s*(.*)", header):
        if short := re.match(r"(\d{1,3}) ([MF])\b", line):
            found |= {"age": short[1], "sex": short[2]}
        for groups in _PAIR.findall(line):
            key, value = (groups[0] or groups[2]).strip().lower(), " ".join((groups[1] or groups[3]).split())
            key = next((own for own, pattern in _KEYS.items() if re.fullmatch(pattern, key)), key)
            if value.lower() not in _UNKNOWN:
                found[key] = f"{found[key]}; {value}" if key in found and key in ("labels", "report") else value
    if sex := found.get("sex", "").lower():
        found["sex"] = {"m": "male", "f": "female"}.get(sex, sex)
    return found


def _labels(comments: dict[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, re.split("[;,]", comments.get("labels", ""))))))


def _signals(header: UPath, text: str, rate: int | None) -> tuple[list[Channel], float]:
    """The standard leads come first and in their usual order, and all voltages are in mV."""
    recording = _decode(header, text)
    values, own_rate = recording.p_signal.T, float(recording.fs)
    if not 0 < own_rate <= 1e6:
        raise UserError(f"it states {own_rate:g} samples a second.")
    if rate and rate > own_rate:
        raise UserError(f"it has {own_rate:g} samples a second, which is less than the `rate`, {rate}.")
    channels, seen = [], Counter[str]()
    for number, (name, unit, row) in enumerate(zip(recording.sig_name, recording.units, values, strict=True), 1):
        seen[name := lead_name(name or f"signal {number}")] += 1
        if factor := _MILLIVOLTS.get(unit.lower()):
            row, unit = row * factor, "mV"
        channels.append(Channel(name if seen[name] == 1 else f"{name} ({seen[name]})", row, unit))
    channels.sort(key=lambda channel: LEADS.index(channel.name) if channel.name in LEADS else len(LEADS))
    return channels, own_rate


def _decode(header: UPath, text: str) -> Any:
    """The `wfdb` package knows every sample format. It gets local copies, so a bucket or a renamed file works too."""
    import wfdb

    # It would read a micro sign as nothing, and so microvolts as volts.
    lines = re.sub("[\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]", "u", re.sub(r"(?m)^\s*#.*", "", text))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "record.hea").write_text(lines, encoding="utf-8")
        try:
            layout = wfdb.rdheader(f"{folder}/record")
            if isinstance(layout, wfdb.MultiRecord):
                raise UserError("it lists the segments of a longer recording. Read their headers without this one.")
            if (layout.sig_len or 0) * layout.n_sig > MAX_SAMPLES:
                raise UserError(f"it has more than {MAX_SAMPLES:,} samples. Cut it into shorter recordings.")
            for name in (names := set(layout.file_name)):
                file, renamed = header.with_name(name), header.with_suffix(Path(name).suffix)
                file = renamed if len(names) == 1 and renamed.exists() else required(file, "the signals")
                Path(folder, name).write_bytes(file.read_bytes())
            return wfdb.rdrecord(f"{folder}/record")
        except (ValueError, TypeError, LookupError) as error:
            raise UserError(f"it is no WFDB header, or its signal file is cut short ({error!s:.100}).") from error
