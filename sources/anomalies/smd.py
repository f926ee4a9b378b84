"""The Server Machine Dataset: 38 metrics of each of 28 machines."""

import re
from pathlib import PurePosixPath

import numpy as np
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.storage import decode
from tsllm.sources.anomalies.benchmark import HALVES, ArrayBenchmark, Recording, as_flags, require_labels
from tsllm.sources.base import About, Chunk
from tsllm.sources.classes import natural_order
from tsllm.sources.file_sets import naming

_MACHINE = re.compile(r"(?:^|/)(?:train|test)/machine-[0-9]+-[0-9]+\.txt$")


class Smd(ArrayBenchmark):
    """Reads the Server Machine Dataset.

    The folder `test_label` may be named `labels`. `interpretation_label` is not read, because it contradicts
    `test_label` on five machines.
    """

    about = About(
        "SMD: server metrics with labelled anomalies",
        "MIT",
        "Su et al. (2019), Robust Anomaly Detection for Multivariate Time Series through Stochastic Recurrent "
        "Neural Network",
        "https://github.com/NetManAIOps/OmniAnomaly",
        terms="open",
        domain="Machine",
    )
    dataset = "SMD"
    subject = "Scaled metrics of a server."
    freq = Frequency(1, "min")

    def halves(self) -> list[Chunk]:
        what = "SMD data: train/machine-1-1.txt and the like, or SMD_train.npy"
        names = self.files(lambda name: bool(_MACHINE.search(name)) or self.is_joined(name), what)
        texts = [name for name in names if not self.is_joined(name)]
        if not texts:
            return self.joined_halves(names)
        folder = self.only_folder([PurePosixPath(name).parent.parent for name in texts])
        # interpretation_label is left unread: on five machines it disagrees with these.
        mirrored = self.file(str(folder / "labels")).is_dir() and not self.file(str(folder / "test_label")).is_dir()
        labels = folder / ("labels" if mirrored else "test_label")
        return [
            self.half(half, file, str(labels / f"{machine}.txt") if half == "test" else None, machine)
            for machine in sorted({PurePosixPath(name).stem for name in texts}, key=natural_order)
            for half in HALVES
            if (file := str(folder / half / f"{machine}.txt")) in texts
        ]

    def load(self, chunk: Chunk) -> Recording:
        if self.is_joined(chunk.file or ""):
            return super().load(chunk)
        rows, anomalous = _read_rows(self.file_of(chunk)), None
        if chunk.facts["labels"]:
            labels = _read_rows(file := self.labels_of(chunk)).ravel()
            require_labels(file, len(labels), len(rows))
            anomalous = as_flags(file, labels)
        return Recording(self.channels(np.ascontiguousarray(rows.T)), anomalous)


def _read_rows(file: UPath) -> Floats:
    with naming(file):
        lines = [line for line in decode(file.read_bytes(), "the file").splitlines() if line.strip()]
        if not lines:
            raise UserError("the file is empty.")
        try:
            return np.loadtxt(lines, delimiter=",", ndmin=2)
        except ValueError as error:
            cause = str(error).partition(";")[0].rstrip(".")
            raise UserError(f"it is cut short, or is not numbers between commas ({cause}).") from error
