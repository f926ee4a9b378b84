"""Telemetry of NASA's Curiosity rover (MSL) and of its SMAP satellite."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel
from tsllm.sources.anomalies.benchmark import HALVES, ArrayBenchmark, Flags, Half
from tsllm.sources.arrays import ArrayFile
from tsllm.sources.base import About, Chunk
from tsllm.sources.file_sets import naming
from tsllm.sources.published_tables import PublishedTable

_TABLE = "labeled_anomalies.csv"
_ARRAY = re.compile(r"(?:^|/)(?:train|test)/[A-Z]-[0-9]+\.npy$")
_RANGES = TypeAdapter(list[tuple[int, int]])
_LICENCE = "BSD-style licence of Caltech for the repository; none is stated for the data"
_CITATION = "Hundman et al. (2018), Detecting Spacecraft Anomalies Using LSTMs and Nonparametric Dynamic Thresholding"
_URL = "https://github.com/khundman/telemanom"


class _Labels(NamedTuple):
    spacecraft: str
    steps: int
    ranges: list[tuple[int, int]]  # both ends belong to the anomaly


class _Spacecraft(ArrayBenchmark):
    """Reads NASA's telemetry. The first column is the target, and the command flags are past covariates.

    A channel that the table of labels lacks, such as T-10, is counted as dropped. A joined array of the published
    length is cut back into its channels.
    """

    columns: ClassVar[int]
    lengths: ClassVar[str]  # `channel:train:test`, in the order of the joined arrays

    def halves(self) -> list[Chunk]:
        what = f"{self.dataset} data: train/<channel>.npy with {_TABLE}, or {self.dataset}_train.npy"
        names = self.files(lambda n: bool(_ARRAY.search(n)) or n.endswith(_TABLE) or self.is_joined(n), what)
        arrays = [name for name in names if _ARRAY.search(name)]
        if not arrays:
            if joined := list(filter(self.is_joined, names)):
                return self.joined_halves(joined)
            raise UserError(f"{self.path} holds no {what}.")
        folder = self.only_folder([PurePosixPath(name).parent.parent for name in arrays])
        table = next(
            (str(above / _TABLE) for above in (folder, *folder.parents) if str(above / _TABLE) in names), None
        )
        if table is None:
            raise UserError(f"{self.path} holds no {_TABLE} beside or above the arrays. Give the folder of both.")

        labels = _read_labels(self.file(table))
        chunks, unlisted = [], 0
        for channel in sorted({PurePosixPath(name).stem for name in arrays}):
            files = {half: file for half in HALVES if (file := str(folder / half / f"{channel}.npy")) in arrays}
            if channel not in labels:
                unlisted += ArrayFile(self.file(next(iter(files.values())))).row_values == self.columns
            elif labels[channel].spacecraft == self.dataset:
                chunks += [self.half(half, file, table, channel) for half, file in files.items()]
        if not chunks:
            raise UserError(f"{self.path} holds no channel that {_TABLE} lists under {self.dataset}.")
        if unlisted:
            chunks[0] = replace(chunks[0], dropped={f"channels that {_TABLE} does not list": unlisted})
        return chunks

    def channels(self, values: Floats) -> list[Channel]:
        commands = [Channel(f"command {n}", row, role="past_covariate") for n, row in enumerate(values[1:], 1)]
        return [Channel("telemetry", values[0]), *commands]

    def joins(self, half: Half) -> dict[str, int]:
        rows = [row.split(":") for row in self.lengths.split()]
        return {name: int(train if half == "train" else test) for name, train, test in rows}

    def anomalous(self, chunk: Chunk) -> Flags:
        if self.is_joined(chunk.file or ""):
            return super().anomalous(chunk)
        labels = _read_labels(self.labels_of(chunk))[chunk.facts["name"]]
        if labels.steps != chunk.facts["steps"]:
            raise UserError(
                f"{self.file_of(chunk)} has {chunk.facts['steps']:,} steps, but {_TABLE} gives {labels.steps:,}. "
                "Download both again."
            )
        flags = np.zeros(chunk.stop - chunk.start, dtype=bool)
        for first, last in labels.ranges:
            flags[max(first - chunk.start, 0) : max(last + 1 - chunk.start, 0)] = True
        return flags


def _read_labels(file: UPath) -> dict[str, _Labels]:
    """P-2 has two rows, whose ranges overlap. A step is anomalous if either says so."""
    found: dict[str, _Labels] = {}
    with naming(file):
        table = PublishedTable(file, ("chan_id", "spacecraft", "anomaly_sequences", "num_values"))
        columns = table.texts("chan_id"), table.texts("spacecraft"), table.texts("anomaly_sequences")
        for index, (channel, spacecraft, cell, steps) in enumerate(
            zip(*columns, table.integers("num_values").tolist(), strict=True)
        ):
            try:
                ranges = _RANGES.validate_json(cell)
            except ValidationError:
                raise table.fault("anomaly_sequences", index, "is not written like [[10, 20], [40, 45]].") from None
            if not all(0 <= first <= last <= steps for first, last in ranges):
                raise table.fault("anomaly_sequences", index, f"does not lie in the {steps:,} steps of {channel}.")
            found.setdefault(channel, _Labels(spacecraft.upper(), steps, [])).ranges.extend(ranges)
    return found


class Msl(_Spacecraft):
    """Reads the telemetry of the Curiosity rover, with its labelled anomalies."""

    about = About("MSL: Mars rover telemetry with labelled anomalies", _LICENCE, _CITATION, _URL, domain="Spacecraft")
    dataset = "MSL"
    subject = "Scaled telemetry of a Mars rover."
    columns = 55
    lengths = """
        C-1:2158:2264 C-2:764:2051 D-14:3675:2625 D-15:2074:2158 D-16:1451:2191 F-4:2244:3422 F-5:2598:3922
        F-7:2511:5054 F-8:3342:2487 M-1:2209:2277 M-2:2208:2277 M-3:2037:2127 M-4:2076:2038 M-5:2032:2303
        M-6:1565:2049 M-7:1587:2156 P-10:4308:6100 P-11:3969:3535 P-14:2880:6100 P-15:3682:2856 S-2:926:1827
        T-12:1145:2430 T-13:1145:2430 T-4:2272:2217 T-5:2272:2218 T-8:748:1519 T-9:439:1096
    """


class Smap(_Spacecraft):
    """Reads the telemetry of the SMAP satellite, with its labelled anomalies."""

    about = About("SMAP: satellite telemetry with labelled anomalies", _LICENCE, _CITATION, _URL, domain="Spacecraft")
    dataset = "SMAP"
    subject = "Scaled telemetry of a satellite."
    columns = 25
    lengths = """
        A-1:2880:8640 A-2:2648:7914 A-3:2736:8205 A-4:2690:8080 A-5:705:4693 A-6:682:4453 A-7:2879:8631
        A-8:762:8375 A-9:762:8434 B-1:2435:8044 D-1:2849:8509 D-11:2611:7431 D-12:312:7918 D-13:1490:7663
        D-2:2880:8595 D-3:2880:8640 D-4:2833:8473 D-5:2561:7628 D-6:2594:7884 D-7:2583:7642 D-8:2602:7874
        D-9:2583:7406 E-1:2880:8516 E-10:2880:8505 E-11:2880:8514 E-12:2880:8512 E-13:2880:8640 E-2:2880:8532
        E-3:2880:8307 E-4:2880:8354 E-5:2880:8294 E-6:2880:8300 E-7:2769:8310 E-8:2880:8532 E-9:2880:8302
        F-1:2869:8584 F-2:2861:8626 F-3:2880:8376 G-1:2820:8469 G-2:2478:7361 G-3:2624:7907 G-4:2551:7632
        G-6:2881:8640 G-7:2446:8029 P-1:2872:8505 P-3:2855:8493 P-4:2609:7783 P-7:2853:8071 R-1:2874:7244
        S-1:2818:7331 T-1:2875:8612 T-2:2855:8625 T-3:2876:8579
    """
