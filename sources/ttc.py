"""The TimeText Corpus: daily weather with forecast discussions, and vital signs with clinical notes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from tsllm.schemas.errors import UserError
from tsllm.schemas.options import Names
from tsllm.schemas.record import Record
from tsllm.sources.base import About, Chunk, FileSource, Selection, refuse_duplicates
from tsllm.sources.dated_tables import DatedTables
from tsllm.sources.published_tables import require_column
from tsllm.sources.table.files import is_table, stem_of

_PATIENT = re.compile(r"patient_(\w+)", re.IGNORECASE)
_TARGETS = {"climate": "temp", "medical": "Heart_Rate"}
_CHANNELS = {
    "temp": ("temperature", "°F"),
    "precip": ("precipitation", None),
    "humidity": ("humidity", None),
    "windspeed": ("wind speed", None),
    "heart_rate": ("heart rate", "beats per minute"),
}
_DESCRIPTIONS = {
    "climate": "Daily weather at one place in the United States, with summaries of national forecast discussions.",
    "medical": "Daily vital signs of a patient in intensive care, with summaries of the clinical notes.",
}


class Ttc(FileSource, Selection, DatedTables):
    """Reads the TimeText Corpus."""

    about = About(
        "TimeText Corpus: weather and vital signs, with a text for each day (CSV)",
        "No licence is stated; the medical part derives from MIMIC-III, under PhysioNet's credentialed licence",
        "Kim et al. (2024), Multi-Modal Forecaster: Jointly Predicting Time Series and Textual Data",
        "https://github.com/Rose-STL-Lab/Multimodal_Forecasting",
        domain="Climate",
    )

    ignore: Names = Field((), description="Columns not to use as covariates.")

    def provenance(self) -> About:
        about = super().provenance()
        try:
            medical = any(chunk.dataset == "ttc/medical" for chunk in self.inputs())
        except UserError:  # files that cannot be listed now may be medical
            medical = True
        return replace(about, terms="restricted", credentialed=True, domain="Medical") if medical else about

    def inputs(self) -> list[Chunk]:
        def is_wanted(name: str) -> bool:
            stem = stem_of(name)
            return is_table(name) and (stem.lower().startswith("climate") or bool(_PATIENT.fullmatch(stem)))

        files = self.files(is_wanted, "climate_*.csv or patient_<id>.csv file")
        patients = {file: _patient(self.file(file).name) for file in files}
        refuse_duplicates([(patient or "climate", self.file(file)) for file, patient in patients.items()])
        parts = [Chunk("medical" if patient else "climate", file) for file, patient in patients.items()]
        return [replace(chunk, dataset=f"ttc/{chunk.dataset}") for chunk in self.select(parts)]

    def scan(self, whole: Chunk) -> list[Chunk]:
        return [replace(whole, size=self.file_of(whole).stat().st_size)]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        file, part = self.file_of(chunk), chunk.dataset.removeprefix("ttc/")
        sheet, patient = self.sheet_of(file), _patient(file.name)
        time, text, target = (require_column(sheet.frame.columns, name) for name in ("date", "text", _TARGETS[part]))
        [(record, _)] = self.series_in(sheet, time, text=text, ignore=self.ignore)
        if target not in [channel.name for channel in record.channels]:
            raise sheet.fault(target, 0, "is not a number.")
        record.channels.sort(key=lambda channel: (channel.name != target, channel.name.lower()))
        for channel in record.channels:
            channel.role = "target" if channel.name == target else "past_covariate"
            channel.name, channel.unit = _CHANNELS.get(channel.name.lower(), (channel.name, channel.unit))
        yield replace(
            record,
            id=f"{chunk.dataset}/{patient}" if patient else chunk.dataset,
            dataset=chunk.dataset,
            cuts=self.split.cuts(record.length),  # by default the publisher's
            entities=(f"mimic-iii:patient:{patient}" if patient else "ttc:climate",),
            description=_DESCRIPTIONS[part],
            dropped=dict(sheet.dropped),
        )


def _patient(file: str) -> str | None:
    match = _PATIENT.fullmatch(stem_of(file))
    return match[1] if match else None
