"""eBay's Pooled Server Metrics."""

from pathlib import PurePosixPath

import numpy as np

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.sources.anomalies.benchmark import HALVES, Benchmark, Recording, on_grid
from tsllm.sources.base import About, Chunk
from tsllm.sources.file_sets import naming, required
from tsllm.sources.published_tables import PublishedTable

_LABELS = "test_label.csv"
_TIME = "timestamp_(min)"


class Psm(Benchmark):
    """Reads eBay's Pooled Server Metrics.

    Labels are matched by minute. An empty cell or a missing minute is a gap. A training row in the test period is
    dropped and counted.
    """

    about = About(
        "PSM: pooled server metrics with labelled anomalies",
        "CC BY 4.0",
        "Abdulaal et al. (2021), Practical Approach to Asynchronous Multivariate Time Series Anomaly Detection and "
        "Localization",
        "https://github.com/eBay/RANSynCoders",
        terms="open",
        domain="Machine",
    )
    dataset = "PSM"
    subject = "Scaled metrics of a pool of application servers."
    freq = Frequency(1, "min")

    def halves(self) -> list[Chunk]:
        names = self.files(lambda name: PurePosixPath(name).name == _LABELS, f"PSM data: {_LABELS} is missing")
        folder = self.only_folder([PurePosixPath(name).parent for name in names])
        for half in HALVES:
            required(self.file(str(folder / f"{half}.csv")), f"the {half} data of PSM")
        return [self.half(half, str(folder / f"{half}.csv"), str(folder / _LABELS)) for half in HALVES]

    def load(self, chunk: Chunk) -> Recording:
        with naming(file := self.labels_of(chunk)):
            labels = PublishedTable(file, (_TIME, "label"))
            labelled, flags = labels.ids(_TIME), labels.numbers("label")
            labels.refuse("label", ~np.isin(flags, (0, 1)), "is neither 0 nor 1.")
        with naming(file := self.file_of(chunk)):
            table = PublishedTable(file, (_TIME,))
            minutes = table.ids(_TIME)
            columns = table.measurements(table.name(_TIME))
            if chunk.facts["half"] == "test":
                table.refuse(_TIME, ~np.isin(minutes, labelled), f"has no row in {_LABELS}, which may be cut short.")
                if len(labelled) > len(minutes):
                    raise UserError(f"it has {len(minutes):,} rows for {len(labelled):,} labels. It may be cut short.")
                return on_grid(minutes, columns, np.isin(minutes, labelled[flags == 1]))

            before = minutes < labelled.min()  # the training file ends on the first minute of the test file
            if not before.any():
                raise UserError(f"none of its minutes comes before the first of {_LABELS}. Are the files swapped?")
            recording = on_grid(minutes[before], {name: values[before] for name, values in columns.items()}, None)
        if not before.all():
            recording.dropped["training rows that lie in the test period"] = int((~before).sum())
        return recording
