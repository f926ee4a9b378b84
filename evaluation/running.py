"""`evaluate` and `compare`: pose the cases, have the model and the baselines predict, and mark them."""

import hashlib
import json
import logging
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import resources
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from rich.console import Console
from rich.progress import track

from tsllm.evaluation.benchmarks import benchmark_class
from tsllm.evaluation.benchmarks.base import UNSCORED, Benchmark, Case, Posed
from tsllm.evaluation.journal import Journal, key_of
from tsllm.evaluation.metrics import Marks, Row
from tsllm.evaluation.overlap import overlap_of
from tsllm.evaluation.plots import Shown, plot_cases
from tsllm.evaluation.predictions import SCHEMA, PredictionRow, row_of
from tsllm.evaluation.predictors import Predictor, load_predictor
from tsllm.evaluation.queries import Prediction, Query, Question, SeriesQuery
from tsllm.evaluation.scores import Result, Scores, scores_of
from tsllm.evaluation.selection import Selection
from tsllm.model.forecasts import LARGEST, require_moderate
from tsllm.model.registry import model_class
from tsllm.schemas.errors import UserError, file_errors, listing
from tsllm.schemas.example import Floats
from tsllm.schemas.storage import PathLike, is_local, locate, scratch_file

log = logging.getLogger("tsllm")

PREDICTIONS = "predictions.parquet"
BATCH = 128  # cases, which is also the most that an interruption loses
_LARGEST_FORECAST = 1e20 * LARGEST  # its squared error can still be summed


class _Item(NamedTuple):
    case: Case
    posed: Posed
    plotted: bool


class _Settings(NamedTuple):
    limit: int | None
    blind: bool
    corpus: PathLike | None
    plots: bool
    progress: bool
    is_comparison: bool = False


def evaluate(
    benchmark: str,
    data: PathLike,
    model: PathLike,
    *,
    limit: int | None = None,
    blind: bool = False,
    corpus: PathLike | None = None,
    out: PathLike | None = None,
    plots: bool = False,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Scores a model on a benchmark, as `tsllm eval` does.

    `options` are those of the benchmark and of its source.

    `corpus` is the one that the model was trained on, to be searched for the test data. `out` gets the result and
    each case's prediction; without it they are written only if `plots` is set, to the user's cache.
    """
    test = benchmark_class(benchmark).of(benchmark, str(locate(data)), options)
    return _score(test, str(model), _Settings(limit, blind, corpus, plots, progress), out)


def compare(
    benchmark: str,
    data: PathLike,
    models: Sequence[PathLike],
    *,
    limit: int | None = None,
    blind: bool = False,
    corpus: PathLike | None = None,
    out: PathLike | None = None,
    plots: bool = False,
    progress: bool = True,
    **options: Any,
) -> list[Result]:
    """Scores several models on the same cases.

    The arguments are those of `evaluate`.

    Each model's files go to a folder of its own under `out`. `corpus` applies to the trained models.
    """
    test = benchmark_class(benchmark).of(benchmark, str(locate(data)), options)
    names = model_names(models)
    settings = _Settings(limit, blind, corpus, plots, progress, is_comparison=True)
    folders = [None if out is None else locate(out) / folder for folder in folder_names(names)]
    return [_score(test, name, settings, folder) for name, folder in zip(names, folders, strict=True)]


def model_names(models: PathLike | Sequence[PathLike]) -> list[str]:
    """Returns each name once, and refuses a misspelt one before any model is scored."""
    names = list(dict.fromkeys(map(str, models if isinstance(models, list | tuple) else [models])))
    for name in names:
        model_class(name)
    return names


def folder_names(models: Sequence[str]) -> list[str]:
    """Returns a folder name for each model: the end of its path, numbered where two are alike."""
    names = [re.sub(r"[^\w.-]+", "-", Path(model).name).strip(".-") or "model" for model in models]
    folded = [name.casefold() for name in names]
    return [name if folded.count(name.casefold()) == 1 else f"{name}-{n}" for n, name in enumerate(names, 1)]


def _score(test: Benchmark, model: str, settings: _Settings, out: PathLike | None) -> Result:
    limit, blind = settings.limit, settings.blind
    if limit is not None and limit < 1:
        raise UserError("--limit is at least 1.")
    if blind and not test.asks_questions:
        raise UserError(f"--blind swaps series between questions, and {test.name} asks none.")
    folder = None if out is None else _folder(out)
    with closing(load_predictor(model, locate(_cache() / "replies"))) as predictor:
        if predictor.is_third_party and test.is_confidential:
            raise UserError(
                f"{test.data} may not be passed on, and {model} is not on this machine. Use a local LLM, or, if the "
                "data's terms allow that endpoint, name it in a YAML file with `send_credentialed: true`."
            )
        has_no_corpus = settings.is_comparison and predictor.history is None
        overlap = overlap_of(predictor, test, None if has_no_corpus else settings.corpus)
        options = test.model_dump(mode="json") | test.reader | {"limit": limit, "blind": blind}
        name = _digest(test.name, test.data, options, predictor.identity or model, _code())
        folder = folder or (_folder(_cache() / name) if settings.plots else None)
        run = _Run(test, predictor, Journal(_cache() / f"{name}.journal"), settings)
        with _predictions_file(folder, model) as write:
            run.mark_all(write)
    result = Result(
        **dict(run.scores(predictor)),
        benchmark=test.name,
        model=model,
        options=options,
        training_tokens=predictor.history and sum(s.tokens for s in predictor.history.stages if s.name != "codec"),
        overlap=overlap,
        dropped=test.dropped() | run.unscored,
        baselines={one.name: run.scores(one) for one in run.baselines if run.marked[one]},
    )
    if folder:
        _write(result, {} if limit else test.files(result, predictor.is_pretrained), run.shown, folder)
    run.journal.remove()
    return result


class _Run:
    def __init__(self, benchmark: Benchmark, predictor: Predictor, journal: Journal, settings: _Settings) -> None:
        self._benchmark, self._predictor, self.journal, self._settings = benchmark, predictor, journal, settings
        others = [name for name in benchmark.baselines if name != predictor.name]
        self.baselines = [load_predictor(name, locate(_cache())) for name in others]
        self.marked: dict[Predictor, list[tuple[bool, Row]]] = defaultdict(list)
        self.unscored: Counter[str] = Counter()
        self.shown: list[Shown] = []

    def mark_all(self, write: Callable[[list[PredictionRow]], None]) -> None:
        benchmark, predictor, settings = self._benchmark, self._predictor, self._settings

        def suits(case: Case) -> bool:
            """In a comparison the choice must not depend on the model."""
            query = case.pose().queries[0]
            is_taken = settings.is_comparison or isinstance(query, predictor.takes)
            return is_taken and (isinstance(query, Question) or not settings.blind)

        cases = benchmark.cases()
        selection = Selection(cases, settings.limit, settings.blind, suits if benchmark.is_mixed else lambda _: True)
        if self.journal.known:
            log.info(f"Resuming: {len(self.journal.known):,} of {len(selection.numbers):,} cases are already marked.")
        items = self._items(selection)
        if settings.progress:
            items = _tracked(items, len(selection.numbers), benchmark.name)
        while batch := list(islice(items, BATCH)):
            write(self._mark(batch))
        if self.unscored and not self.marked[predictor]:
            reasons = listing(f"{count:,} {reason}" for reason, count in self.unscored.items())
            raise UserError(f"{benchmark.data} holds no case that can be scored, only {reasons}.")
        if not self.marked[predictor]:
            raise UserError(f"{benchmark.data} holds no case that {predictor.name} can be scored on in this way.")

    def _items(self, selection: Selection) -> Iterator[_Item]:
        for number, case in enumerate(self._benchmark.cases()):
            if number in selection.numbers:
                posed = case.pose()
                if not isinstance(posed.queries[0], self._predictor.takes):
                    if self._benchmark.is_mixed:
                        continue
                    raise UserError(
                        f"{self._predictor.name} cannot be scored on {self._benchmark.name}, whose baselines are: "
                        f"{listing(self._benchmark.baselines)}."
                    )
                for values in _arrays(posed):
                    require_moderate(values, f"{self._benchmark.data}: the case {case.id}")
                plotted = self._settings.plots and number in selection.plotted
                yield _Item(case, selection.blinded(case, posed) if self._settings.blind else posed, plotted)

    def _mark(self, batch: Sequence[_Item]) -> list[PredictionRow]:
        """Returns the rows of the cases that count."""
        predictor, journal = self._predictor, self.journal
        keys = [key_of(item.case.id, item.posed) if predictor.identity else str(n) for n, item in enumerate(batch)]
        new = {key: item for key, item in zip(keys, batch, strict=True) if key not in journal.known or item.plotted}
        made, marks = {}, {}
        for (key, item), predictions in zip(new.items(), _predict(predictor, list(new.values())), strict=True):
            marks[key] = self._benchmark.mark(item.posed, predictions)
            made[key] = row_of(item.case, item.posed, predictions, marks[key])
            if item.plotted:
                self.shown.append((item.case.id, item.posed, predictions))
        if predictor.identity and made:
            journal.add(made)
        rows = []
        for key, item in zip(keys, batch, strict=True):
            row = made.get(key) or journal.row(key)
            own = marks[key] if key in marks else json.loads(row["marks"])
            self._keep(predictor, item.case, own)
            if UNSCORED not in own and not item.case.calibrates:
                rows.append(row)
        for baseline in self.baselines:
            own = [item for item in batch if isinstance(item.posed.queries[0], baseline.takes)]
            for item, predictions in zip(own, _predict(baseline, own), strict=True):
                self._keep(baseline, item.case, self._benchmark.mark(item.posed, predictions))
        return rows

    def _keep(self, predictor: Predictor, case: Case, marks: Marks) -> None:
        """Without the case itself, which holds on to its record."""
        if UNSCORED not in marks:
            row = Row(marks, case.stratum, case.unit, case.overlaps, case.groups)
            self.marked[predictor].append((case.calibrates, row))
        elif predictor is self._predictor:
            self.unscored[marks[UNSCORED]] += 1

    def scores(self, predictor: Predictor) -> Scores:
        marked = self.marked[predictor]
        settled = zip(marked, self._benchmark.settle([row.marks for _, row in marked]), strict=True)
        rows = [row._replace(marks=marks) for (calibrates, row), marks in settled if not calibrates]
        return scores_of(self._benchmark.metrics, rows, with_intervals=predictor is self._predictor)


def _arrays(posed: Posed) -> Iterator[Floats]:
    """All that a model is shown or marked against."""
    for query in posed.queries:
        yield from (one.values for one in query.prompt.series)
        yield from getattr(query, "histories", ())
    if isinstance(posed.truth, list | tuple):
        yield from (values for values in posed.truth if isinstance(values, np.ndarray))


def _tracked(items: Iterator[_Item], total: int, name: str) -> Iterator[_Item]:
    """A bar on a terminal, and elsewhere a line each minute."""
    if (console := Console(stderr=True)).is_terminal:
        yield from track(items, name, total, console=console, transient=True)
        return
    said = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - said >= 60:
            log.info(f"{name}: {done:,} of {total:,} cases")
            said = time.monotonic()
        yield item


def _predict(predictor: Predictor, items: Sequence[_Item]) -> list[list[Prediction]]:
    """For each item, a prediction for each of its queries. One of a kind that the predictor lacks gets None."""
    by_kind = defaultdict(list)
    for item in items:
        for query in item.posed.queries:
            if isinstance(query, predictor.takes):
                by_kind[type(query)].append(query)
    made = {q: p for queries in by_kind.values() for q, p in zip(queries, predictor.predict(queries), strict=True)}
    return [[_markable(query, made.get(query)) for query in item.posed.queries] for item in items]


def _markable(query: Query, prediction: Prediction) -> Prediction:
    """A series with a gap, or of another length, is no answer. Its steps would otherwise drop out of a mean."""
    if not (isinstance(query, SeriesQuery) and isinstance(prediction, list)):
        return prediction
    is_sane = all(
        (np.abs(values) <= _LARGEST_FORECAST).all() for one in prediction for values in (one.values, one.paths)
    )
    return prediction if is_sane and [len(one.values) for one in prediction] == query.wanted else None


@contextmanager
def _predictions_file(folder: Path | None, model: str) -> Iterator[Callable[[list[PredictionRow]], None]]:
    """Gives a function that appends rows. The file gets its name only when the run is complete."""
    if folder is None:
        yield lambda rows: None
        return

    def append(rows: list[PredictionRow]) -> None:
        with file_errors(f"write to {folder}"):
            writer.write_table(pa.Table.from_pylist([row | {"model": model} for row in rows], SCHEMA))

    with scratch_file(locate(folder)) as scratch:
        with file_errors(f"write to {folder}"):
            writer = pq.ParquetWriter(scratch.path, SCHEMA, compression="zstd", use_dictionary=False)
        with writer:
            yield append
        with file_errors(f"write to {folder}"):
            Path(scratch.path).replace(folder / PREDICTIONS)


def _write(result: Result, texts: dict[str, str], shown: Sequence[Shown], folder: Path) -> None:
    with file_errors(f"write to {folder}"):
        plotted = bool(shown) and plot_cases(shown, folder / "cases.png")
        result.files = [str(folder / name) for name in ("result.json", PREDICTIONS, *texts, *["cases.png"] * plotted)]
        for name, text in (texts | {"result.json": result.model_dump_json(indent=1)}).items():
            (folder / name).write_text(text, encoding="utf-8")


def _folder(out: PathLike) -> Path:
    if not is_local(location := locate(out)):
        raise UserError(f"{out}: results are written to a local folder.")
    with file_errors(f"write to {out}"):
        location.mkdir(parents=True, exist_ok=True)
    return Path(location.path)


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tsllm", "eval")


def _code() -> list[bytes]:
    """Marks that other code gave are not taken up."""
    folder = Path(str(resources.files("tsllm.evaluation")))
    return [file.read_bytes() for file in sorted(folder.rglob("*.py"))]


def _digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:20]
