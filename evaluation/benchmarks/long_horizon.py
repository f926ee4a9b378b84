"""Long-horizon forecasting as MAP4TS scores it: a 7:1:2 split, every window, and errors on scaled values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from tsllm.analysis.scored import Search
from tsllm.evaluation.benchmarks.base import COVERAGE, UNPARSABLE, Benchmark, Case, Marks, Posed, covered, kit_with
from tsllm.evaluation.forecast_errors import gluonts_season, stand_in
from tsllm.evaluation.metrics import Metric
from tsllm.evaluation.queries import Prediction, Rolling
from tsllm.pipelines.leakage.audit import search
from tsllm.pipelines.leakage.index import mark
from tsllm.pipelines.tasks import Candidates, Dice, Drop, Kit
from tsllm.pipelines.tasks.aspects import AspectForecasting
from tsllm.pipelines.tasks.making import training_parts
from tsllm.pipelines.tasks.windows import targets
from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.example import blanked
from tsllm.schemas.record import Record, Span
from tsllm.schemas.storage import PathLike, locate
from tsllm.sources import Source, source_class
from tsllm.sources.table.files import split_name
from tsllm.templates.aspects import TASK, Aspects, Form, moments
from tsllm.templates.wordings import builtin_wordings

_SHARES = (0.7, 0.1, 0.2)
_TARGET = "OT"  # the column that the public files name as theirs


class LongHorizon(Benchmark):
    """Forecasts every window of a 7:1:2 split, as the MAP4TS paper does.

    `mse` and `mae` are means over the datasets. MAP4TS keeps its own context, and its local prompt reads back as far
    as its longest scale. The baseline `ridge` maps a window to its continuation, both less the window's last value. It
    has no intercept and a penalty of 10, and is fitted on each series' training split, also where the model is
    zero-shot.

    Windows overlap, so intervals compare blocks of one horizon. With fewer than ten blocks there is no interval.
    """

    baselines = ("ridge", "naive")
    metrics: ClassVar = {
        "mse": Metric("squared", "points", average="mean"),
        "mae": Metric("absolute", "points", average="mean"),
        "coverage": replace(COVERAGE, average="mean"),
    } | UNPARSABLE
    headline = ("mse", "mae", "coverage")
    trains_on_earlier_steps = True

    split: Literal["validation", "test"] = Field("test", description="The split to score.")
    context: int | None = Field(None, ge=2, le=4096, description="Input steps, as in `aspect_forecasting`.")
    horizon: int | None = Field(None, ge=1, le=4096, description="Output steps, as in `aspect_forecasting`.")
    aspects: Aspects = Field((), description="Prompts for a TsLLM or LLM.")
    form: Form = Field("minimal", description="Their length.")
    template: str | None = Field(None, description="The name of the prompt's wording.")

    @classmethod
    def reader_options(cls, name: str) -> set[str]:
        return super().reader_options("table") | super().reader_options("time_mmd")

    @cached_property
    def source(self) -> Source:
        """Time-MMD where the path lies in its layout, and otherwise a table."""
        path = locate(self.data)
        is_time_mmd = "numerical" in path.parts[-3:] or (path / "numerical").is_dir()
        options = self.reader | {"path": self.data, "split": _SHARES}
        # Papers score the files as they are published, with their marks of missing values.
        kind, as_published = ("time_mmd", {"keep_zeros": True}) if is_time_mmd else ("table", {"missing": ()})
        return source_class(kind).parse({**as_published, **options}, self.name)

    @cached_property
    def _task(self) -> AspectForecasting:
        return AspectForecasting.parse(self.model_dump(include={"context", "horizon", "aspects", "form"}), self.name)

    def _series(self) -> Iterator[tuple[str, Record]]:
        """A record for each channel that is scored, with the name of its file's dataset."""
        for chunk in self.chunks:
            name = split_name(chunk.file)[0] if chunk.file and "/" not in chunk.dataset else chunk.dataset
            for record in self.source.records_of(chunk):
                if record.cuts is None:
                    raise UserError(f"{self.data} is not split by time, as {self.name} needs. Give one dated table.")
                named = [c for c in targets(record) if c.name == _TARGET and "values" not in self.reader]
                yield from ((name, replace(record, channels=[channel])) for channel in named or targets(record))

    @cached_property
    def _kits(self) -> dict[str, Kit]:
        """By dataset."""
        task, kit = self._task, kit_with(TASK, self.template)
        kit.wordings = {name: builtin_wordings(name) for name in task.prompts()} | dict(kit.wordings)
        kits = {}
        for dataset in self.datasets():
            records = training_parts(record for _, record in self._series() if record.dataset == dataset)
            study = task.conclude(task.study(dataset, records, kit, 0), {}) if self.aspects else ""
            kits[dataset] = replace(kit, study=study)
        return kits

    @cached_property
    def _dropped(self) -> Counter[str]:
        return Counter()

    def dropped(self) -> dict[str, int]:
        return dict(self._dropped)

    def cases(self) -> Iterator[Case]:
        self._dropped.clear()
        found = False
        for name, record in self._series():
            training = next(training_parts(iter([record])), None)
            span = next((span for span in record.spans() if span.split == self.split), Span(self.split, 0, 0))
            try:
                (group,) = self._task.candidates(record, span)
                if training is None or not moments(training.channels[0].values)[1]:
                    raise Drop("constant in training, so without a scale")
            except Drop as reason:
                self._dropped[f"series ({reason})"] += 1
                continue
            found, series = True, f"{record.id} {record.channels[0].name}"
            horizon = self._task.lengths(record.freq)[1]
            for origin in map(int, group.positions):
                pose = partial(self._pose, record, training, span, group, origin)
                block = f"{series} {(origin - span.start) // horizon}"
                yield Case(f"{series} {origin}", pose, [name], name, block, overlaps=True)
        if not found:
            reasons = listing(f"{count:,} {reason}" for reason, count in self._dropped.items())
            raise UserError(f"{self.data} gives no {self.split} window: {reasons}. Try -o context=N -o horizon=N.")

    def _pose(self, record: Record, training: Record, span: Span, group: Candidates, origin: int) -> Posed:
        example = self._task.make(record, span, group, origin, Dice(record.id), self._kits[record.dataset])
        history = record.channels[0].values[:origin]
        season, context = gluonts_season(record.freq), example.meta["context"]
        query = Rolling(blanked(example), (), [history], season, False, context, training=training)
        return Posed([query], [example.series[-1].values, example.meta["spread"]])

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        (query,), (truth, spread), (estimates,) = posed.queries, posed.truth, predictions
        assert isinstance(query, Rolling)
        estimate = estimates[0] if isinstance(estimates, list) else stand_in(truth, query.histories[0], query.season)
        errors = (estimate.values - truth) / spread
        sums = {"squared": float(errors @ errors), "absolute": float(np.abs(errors).sum()), "points": len(errors)}
        return sums | covered(truth, estimate) | {"asked": 1, "unparsable": int(estimates is None)}

    def search(self, corpus: PathLike) -> Search:
        """Searches the corpus for the test steps alone."""
        tests = (
            Record(
                f"the test steps of {record.id}", name, [replace(channel, values=channel.values[span.start :])], "test"
            )
            for name, record in self._series()
            for span in record.spans()
            for channel in record.channels
            if span.split == "test"
        )
        return Search(search(corpus, [mark(tests)], {}))
