"""The real series that statsmodels ships, which need no download."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.sources.base import About, Chunk, Selection, Source


@dataclass(frozen=True)
class _Dataset:
    description: str
    start: str
    freq: str
    channels: dict[str, tuple[str, str | None]]  # column: name, unit


_DATASETS = {
    "co2": _Dataset(
        "Carbon dioxide in the air at Mauna Loa Observatory, Hawaii.", "1958-03-29", "W", {"co2": ("CO2", "ppmv")}
    ),
    "elec_equip": _Dataset(
        "Manufacture of electrical equipment in the euro area.",
        "1995-01-01",
        "M",
        {"0": ("turnover index", None)},
    ),
    "elnino": _Dataset(
        "Sea surface temperature of the Pacific off Peru and Ecuador.",
        "1950-01-01",
        "M",
        {"months": ("temperature", "°C")},
    ),
    "macrodata": _Dataset(
        "The economy of the United States.",
        "1959-01-01",
        "Q",
        {
            "realgdp": ("real GDP", "billion 2005 USD"),
            "realcons": ("real consumption", "billion 2005 USD"),
            "realinv": ("real private investment", "billion 2005 USD"),
            "cpi": ("consumer price index", None),
            "m1": ("M1 money stock", None),
            "tbilrate": ("3-month Treasury bill rate", "%"),
            "unemp": ("unemployment rate", "%"),
            "pop": ("population", "million"),
        },
    ),
    "nile": _Dataset("Flow of the Nile at Aswan.", "1871-01-01", "Y", {"volume": ("volume", "10^8 m³")}),
    "sunspots": _Dataset("Activity of the Sun.", "1700-01-01", "Y", {"SUNACTIVITY": ("sunspot number", None)}),
}


class Classic(Source, Selection):
    """Reads the six real datasets that statsmodels installs, as one record each."""

    about = About(
        "Six well-known real datasets that statsmodels ships",
        "Public domain, according to statsmodels",
        "Seabold and Perktold (2010), statsmodels: Econometric and statistical modeling with Python",
        "https://www.statsmodels.org/stable/datasets/",
        terms="open",
    )

    def inputs(self) -> list[Chunk]:
        return self.select([Chunk(name) for name in _DATASETS])

    def read(self, chunk: Chunk) -> Iterator[Record]:
        dataset = _DATASETS[chunk.dataset]
        table = importlib.import_module(f"statsmodels.datasets.{chunk.dataset}").load_pandas().data
        if chunk.dataset == "elnino":  # a row for each year, a column for each month
            table = {"months": table.drop(columns="YEAR").to_numpy().ravel()}
        elif chunk.dataset == "elec_equip":
            table = {"0": table.iloc[:, 0]}
        channels = [Channel(name, table[column], unit) for column, (name, unit) in dataset.channels.items()]
        yield Record(
            chunk.dataset,
            chunk.dataset,
            channels,
            cuts=self.split.cuts(len(channels[0].values)),
            start=datetime.fromisoformat(dataset.start),
            freq=Frequency.parse(dataset.freq),
            description=dataset.description,
        )
