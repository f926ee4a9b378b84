"""Secure Water Treatment: sensors and actuators of a test plant, first running normally and then under attack."""

import re
from datetime import datetime, timedelta
from pathlib import PurePosixPath

import numpy as np

from tsllm.schemas.frequency import MICROSECONDS, Frequency
from tsllm.sources.anomalies.benchmark import Benchmark, Flags, Half, Recording, on_grid
from tsllm.sources.base import About, Chunk
from tsllm.sources.file_sets import naming
from tsllm.sources.published_tables import PublishedTable

# The first that is there is read. Version 1 leaves out the half hour in which the tanks were drained.
_STEMS: dict[Half, tuple[str, ...]] = {
    "train": ("swat_dataset_normal_v1", "swat_dataset_normal_v0", "swat_train2"),
    "test": ("swat_dataset_attack_v0", "swat2"),
}
_SUFFIXES = (".csv", ".xlsx")
_LABEL = "Normal/Attack"
_IS_ATTACK = {"normal": False, "attack": True, "0": False, "1": True}


class Swat(Benchmark):
    """Reads the Secure Water Treatment dataset.

    Dates are day-first, and a missing second is a gap. The first hours of the normal run, which many papers drop, are
    kept.
    """

    about = About(
        "SWaT: a water treatment plant under attack",
        "Given on request by iTrust; may not be passed on",
        "Goh et al. (2016), A Dataset to Support Research in the Design of Secure Water Treatment Systems",
        "https://itrust.sutd.edu.sg/itrust-labs_datasets/",
        terms="restricted",
        credentialed=True,
        domain="Infrastructure",
    )
    dataset = "SWaT"
    subject = "Sensors and actuators of a water treatment plant."
    freq = Frequency(1, "s")

    def halves(self) -> list[Chunk]:
        wanted = {half: [stem + suffix for stem in stems for suffix in _SUFFIXES] for half, stems in _STEMS.items()}
        what = "SWaT data: SWaT_Dataset_Normal_v1 and SWaT_Dataset_Attack_v0 (.xlsx or .csv), or swat2.csv"
        names = self.files(lambda name: any(_plain(name) in own for own in wanted.values()), what)
        chunks = []
        for half, own in wanted.items():
            if best := next((plain for plain in own if plain in map(_plain, names)), None):
                copies = [name for name in names if _plain(name) == best]
                self.only_folder([PurePosixPath(name).parent for name in copies])
                chunks.append(self.half(half, copies[0]))
        return chunks

    def load(self, chunk: Chunk) -> Recording:
        with naming(file := self.file_of(chunk)):
            # The Time-Series-Library's loader takes the last column, whatever its name.
            table = PublishedTable(file, [_LABEL] if _plain(file.name).startswith("swat_dataset") else [])
            time, label = table.name("Timestamp"), table.name(_LABEL) or table.columns[-1]
            attacked, columns = _attacked(table, label), table.measurements(time, label)
            steps, start = np.arange(len(table)), None
            if time:
                ticks = table.times(time, day_first=True)
                start = datetime(1970, 1, 1) + timedelta(microseconds=int(ticks.min()))
                seconds = ticks // MICROSECONDS["s"]
                if len(np.unique(seconds)) == len(seconds):
                    steps = seconds
                else:  # a spreadsheet saves times without their seconds, and the rows are still one a second
                    table.refuse(time, np.diff(seconds, prepend=seconds[0]) < 0, "is out of order. Sort the rows.")
            recording = on_grid(steps, columns, attacked)
        recording.start = start
        return recording


def _plain(name: str) -> str:
    return PurePosixPath(name).name.lower()


def _attacked(table: PublishedTable, label: str) -> Flags:
    """Some rows of the publisher's file say `A ttack`."""
    cells = table.texts(label)
    meaning = {cell: _IS_ATTACK.get(re.sub(r"\s|[.,]0+$", "", cell).lower()) for cell in set(cells)}
    table.refuse(label, np.array([meaning[cell] is None for cell in cells]), "is not Normal, Attack, 0 or 1.")
    return np.array([meaning[cell] for cell in cells])
