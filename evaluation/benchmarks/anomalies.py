"""The anomaly sets. A step is flagged where it lies far from what the model says it should have been.

How far is too far is set on the end of the training half, which has no labels, so no test label can tune it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tsllm.evaluation.benchmarks.base import DETECTION, UNPARSABLE, Benchmark, Case, Marks, Posed, detected, kit_with
from tsllm.evaluation.queries import Prediction, Restoration
from tsllm.pipelines.tasks import Dice
from tsllm.pipelines.tasks.forecasting import series_answer
from tsllm.pipelines.tasks.windows import targets
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.record import ANOMALY, Record
from tsllm.templates.aspects import moments
from tsllm.templates.fields import record_fields

Flags = NDArray[np.bool_]
_PROMPT = "anomaly_normal"


class Window(NamedTuple):
    """A stretch of one series that the model is asked to reconstruct."""

    values: Floats  # (channels, steps)
    anomalous: Flags | None  # None in the training half
    spreads: Floats  # of each channel, in the training half
    series: str
    start: int


class Anomalies(Benchmark):
    """Detects anomalies by how far each step lies from the model's reconstruction.

    The model writes what each window should have been, and `naive` expects the previous value. A step's score is its
    mean squared distance from that, in standard deviations of the training half. The threshold is the `quantile` of
    the scores on the last `calibration` steps of that half.
    """

    baselines = ("naive",)
    metrics: ClassVar = {
        kind + name: replace(metric, above=kind + metric.above, below=kind + metric.below)
        for kind in ("", "adjusted_")
        for name, metric in DETECTION.items()
    } | UNPARSABLE
    headline = ("f1", "adjusted_f1", "precision", "recall")

    length: int = Field(512, ge=2, description="Steps in a window.")
    quantile: float = Field(0.99, gt=0, le=1, description="The quantile of normal scores that sets the threshold.")
    calibration: int = Field(8192, ge=2, description="How many final training steps give those scores.")
    template: str | None = Field(None, description="The name of the prompt's wording.")

    def cases(self) -> Iterator[Case]:
        halves = defaultdict(list)
        for chunk in self.chunks:
            halves[chunk.facts["name"] or self.name, chunk.facts["half"]].append(chunk)
        for series in (series for series, half in list(halves) if half == "test"):
            if not halves[series, "train"]:
                raise UserError(f"{self.data} lacks the training half of {series}, on which the threshold is set.")
            *_, normal = self.source.records_of(halves[series, "train"][-1])
            # A channel that is constant in training keeps its own units.
            spreads = np.array([moments(channel.values)[1] or 1.0 for channel in targets(normal)])
            for start, stop in self._tiles(max(normal.length - self.calibration, 0), normal.length):
                pose = partial(self._pose, normal, start, stop, spreads, series, 0)
                yield Case(f"{normal.id} {start}", pose, calibrates=True)
            for chunk in halves[series, "test"]:
                for record in self.source.records_of(chunk):
                    for start, stop in self._tiles(0, record.length):
                        first = chunk.facts.get("first_step", 0)
                        pose = partial(self._pose, record, start, stop, spreads, series, first)
                        yield Case(f"{record.id} {start}", pose, [series], unit=series)

    def _tiles(self, start: int, stop: int) -> list[tuple[int, int]]:
        edges = np.linspace(start, stop, -(-(stop - start) // self.length) + 1).astype(int).tolist()
        return list(pairwise(edges))

    def _pose(self, record: Record, start: int, stop: int, spreads: Floats, series: str, first: int) -> Posed:
        shown = [record.window(channel, start, stop) for channel in targets(record)]
        outputs = [replace(one, scale_from=index) for index, one in enumerate(shown)]
        example = kit_with(_PROMPT, self.template).example(
            _PROMPT,
            record_fields(record, shown),
            Dice(record.id),
            inputs=shown,
            answer=series_answer(outputs, len(shown)),
            outputs=outputs,
        )
        anomalous = np.zeros(stop - start, np.bool_)
        for segment in record.segments:
            anomalous[max(segment.start - start, 0) : max(segment.stop - start, 0)] |= segment.label == ANOMALY
        values = np.array([one.values for one in shown])
        window = Window(values, anomalous if record.split == "test" else None, spreads, series, first + start)
        return Posed([Restoration.of(example)], window)

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        window, (estimates,) = posed.truth, predictions
        scores = None
        if isinstance(estimates, list):
            errors = (window.values - [estimate.values for estimate in estimates]) / window.spreads[:, None]
            scores = np.square(np.nan_to_num(errors)).mean(axis=0).tolist()
        labels = None if window.anomalous is None else window.anomalous.tolist()
        return {"series": window.series, "start": window.start, "scores": scores, "labels": labels}

    def settle(self, marks: list[Marks]) -> list[Marks]:
        settled: list[Marks] = []
        for _, group in groupby(marks, lambda mark: mark["series"]):
            windows = list(group)
            usual = [score for mark in windows if mark["labels"] is None for score in mark["scores"] or ()]
            tested = [mark for mark in windows if mark["labels"] is not None]
            settled += [{}] * (len(windows) - len(tested))
            settled += _counted(tested, float(np.quantile(usual, self.quantile)) if usual else None)
        return settled


def _counted(windows: Sequence[Marks], threshold: float | None) -> list[Marks]:
    """Every step of a window that got no answer is wrong. Adjustment reaches across the windows' edges."""
    if not windows:
        return []
    places = [slice(mark["start"], mark["start"] + len(mark["labels"])) for mark in windows]
    labels, flagged = np.zeros((2, max(place.stop for place in places)), np.bool_)
    failed = [mark["scores"] is None or threshold is None for mark in windows]
    for mark, place, wrong in zip(windows, places, failed, strict=True):
        labels[place] = mark["labels"]
        flagged[place] = ~labels[place] if wrong else np.greater(mark["scores"], threshold or 0)
    adjusted = point_adjusted(flagged, labels)
    return [
        _steps("", flagged[place], labels[place])
        | _steps("adjusted_", adjusted[place], labels[place])
        | {"asked": 1, "unparsable": int(wrong)}
        for place, wrong in zip(places, failed, strict=True)
    ]


def _steps(kind: str, flagged: Flags, labels: Flags) -> Marks:
    return detected(int((flagged & labels).sum()), int(flagged.sum()), int(labels.sum()), kind)


def point_adjusted(flagged: Flags, labels: Flags) -> Flags:
    """Flags the whole of each anomaly in which any step is flagged."""
    anomaly = np.cumsum(np.diff(labels, prepend=False) & labels)
    return np.asarray(flagged | (labels & np.isin(anomaly, anomaly[flagged & labels])))
