"""WEATHER-5K: ten years of hourly readings, in a file for each station."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tsllm.schemas.record import Record
from tsllm.sources.base import About, Chunk, FileSource, refuse_duplicates
from tsllm.sources.dated_tables import DatedTables, day_number
from tsllm.sources.published_tables import require_column
from tsllm.sources.splits import OfficialSplit, SplitRule
from tsllm.sources.table.files import is_table, stem_of

_COLUMNS = {
    "TMP": ("temperature", "°C"),
    "DEW": ("dew point", "°C"),
    "WND_ANGLE": ("wind direction", "degrees"),
    "WND_RATE": ("wind speed", "m/s"),
    "SLP": ("sea-level pressure", "hPa"),
}
_VALIDATION_AND_TEST_FROM = ("2022-01-01", "2023-01-01")
_STATIONS_FOLDER = "global_weather_stations/"


class Weather5k(FileSource, DatedTables):
    """Reads WEATHER-5K. Each station is a record of five hourly channels."""

    about = About(
        "WEATHER-5K: hourly readings of 5,672 weather stations (CSV)",
        "MIT for the repository; no licence is stated for the data",
        "Han et al. (2024), WEATHER-5K: A Large-scale Global Station Weather Dataset",
        "https://github.com/taohan10200/WEATHER-5K",
        domain="Weather",
    )

    def inputs(self) -> list[Chunk]:
        files = self.files(is_table, "station's .csv file")
        files = [file for file in files if _STATIONS_FOLDER in file] or files
        refuse_duplicates([(stem_of(file), self.file(file)) for file in files])
        return [Chunk("weather5k", file) for file in files]

    def scan(self, whole: Chunk) -> list[Chunk]:
        return [replace(whole, size=self.file_of(whole).stat().st_size)]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        file = self.file_of(chunk)
        sheet, station = self.sheet_of(file), stem_of(file.name)
        time, *values = (require_column(sheet.frame.columns, name) for name in ("DATE", *_COLUMNS))
        [(record, days)] = self.series_in(sheet, time, values=values)
        validation, test = np.searchsorted(days, [day_number(date) for date in _VALIDATION_AND_TEST_FROM]).tolist()
        for channel in record.channels:
            channel.name, channel.unit = _COLUMNS[channel.name.upper()]
        yield replace(
            record,
            id=f"weather5k/{station}",
            dataset=chunk.dataset,
            cuts=(validation, test),
            entities=(f"weather5k:station:{station}",),
            item=f"station {station}",
            dropped=dict(sheet.dropped),
        )

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit()
