"""`evaluate`: pose the cases, have the model and the baselines predict, and mark them."""

import hashlib
import logging
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib import resources
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.console import Console
from rich.progress import track

from tsllm.evaluation.benchmarks import benchmark_class
from tsllm.evaluation.benchmarks.base import UNSCORED, Benchmark, Case, Posed
from tsllm.evaluation.journal import Journal, key_of
from tsllm.evaluation.metrics import Marks, Row
from tsllm.evaluation.overlap import overlap_of
from tsllm.evaluation.plots import Shown, plot_cases
from tsllm.evaluation.predictors import Predictor, load_predictor
from tsllm.evaluation.queries import Prediction, Query, Question, SeriesQuery
from tsllm.evaluation.scores import Result, Scores, scores_of
from tsllm.evaluation.selection import Selection
from tsllm.model.forecasts import LARGEST, require_moderate
from tsllm.schemas.errors import UserError, file_errors, listing
from tsllm.schemas.example import Floats
from tsllm.schemas.storage import PathLike, is_local, locate

log = logging.getLogger("tsllm")

BATCH = 128  # cases, which is also the most that an interruption loses
_WILDEST = 1e20 * LARGEST  # forecast whose squared error can still be summed


class _Item(NamedTuple):
    case: Case
    posed: Posed
    plotted: bool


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
    """Score `model` on a benchmark's `data`. `options` are the benchmark's and its source's.

    `corpus` is the one that the model was trained on, to be searched for the test data. `out` gets the result's
    files; without it they are written only if `plots` is set, to the user's cache.
    """
    test = benchmark_class(benchmark).of(benchmark, str(locate(data)), options)
    if limit is not None and limit < 1:
        raise UserError("--limit is at least 1.")
    if blind and not test.asks_questions:
        raise UserError(f"--blind swaps series between questions, and {benchmark} asks none.")
    folder = None if out is None else _folder(out)
    with closing(load_predictor(str(model), locate(_cache() / "replies"))) as predictor:
        if predictor.is_third_party and test.is_confidential:
            raise UserError(
                f"{data} may not be passed on, and {model} is not on this machine. Use a local LLM, or, if the "
                "data's terms allow that endpoint, name it in a YAML file with `send_credentialed: true`."
            )
        overlap = overlap_of(predictor, test, corpus)
        settings = test.model_dump(mode="json") | test.reader | {"limit": limit, "blind": blind}
        name = _digest(benchmark, test.data, settings, predictor.identity or model, _code())
        run = _Run(test, predictor, Journal(_cache() / f"{name}.jsonl"))
        run.mark_all(limit, blind, progress, plots)
    result = Result(
        **dict(run.scores(predictor)),
        benchmark=benchmark,
        model=str(model),
        options=settings,
        training_tokens=predictor.history and sum(s.tokens for s in predictor.history.stages if s.name != "codec"),
        overlap=overlap,
        dropped=test.dropped() | run.unscored,
        baselines={one.name: run.scores(one) for one in run.baselines if run.marked[one]},
    )
    if folder or plots:
        texts = {} if limit else test.files(Path(str(model)).name, result.by)
        _write(result, texts, run.shown, folder or _folder(_cache() / name))
    run.journal.remove()
    return result


class _Run:
    def __init__(self, benchmark: Benchmark, predictor: Predictor, journal: Journal) -> None:
        self._benchmark, self._predictor, self.journal = benchmark, predictor, journal
        others = [name for name in benchmark.baselines if name != predictor.name]
        self.baselines = [load_predictor(name, locate(_cache())) for name in others]
        self.marked: dict[Predictor, list[tuple[bool, Row]]] = defaultdict(list)
        self.unscored: Counter[str] = Counter()
        self.shown: list[Shown] = []

    def mark_all(self, limit: int | None, blind: bool, progress: bool, plots: bool) -> None:
        benchmark, predictor = self._benchmark, self._predictor

        def suits(case: Case) -> bool:
            query = case.pose().queries[0]
            return isinstance(query, predictor.takes) and (isinstance(query, Question) or not blind)

        selection = Selection(benchmark.cases(), limit, blind, suits if benchmark.is_mixed else lambda case: True)
        if not selection.numbers:
            raise UserError(f"{benchmark.data} holds no case that {predictor.name} can be scored on in this way.")
        if self.journal.known:
            log.info(f"Resuming: {len(self.journal.known):,} of {len(selection.numbers):,} cases are already marked.")
        items = self._items(selection, blind, plots)
        if progress:
            items = _tracked(items, len(selection.numbers), benchmark.name)
        while batch := list(islice(items, BATCH)):
            self._mark(batch)
        if not self.marked[predictor]:
            reasons = listing(f"{count:,} {reason}" for reason, count in self.unscored.items())
            raise UserError(f"{benchmark.data} holds no case that can be scored, only {reasons}.")

    def _items(self, selection: Selection, blind: bool, plots: bool) -> Iterator[_Item]:
        for number, case in enumerate(self._benchmark.cases()):
            if number in selection.numbers:
                posed = case.pose()
                if not isinstance(posed.queries[0], self._predictor.takes):
                    raise UserError(
                        f"{self._predictor.name} cannot be scored on {self._benchmark.name}, whose baselines are: "
                        f"{listing(self._benchmark.baselines)}."
                    )
                for values in _arrays(posed):
                    require_moderate(values, f"{self._benchmark.data}: the case {case.id}")
                plotted = plots and number in selection.plotted
                yield _Item(case, selection.blinded(case, posed) if blind else posed, plotted)

    def _mark(self, batch: Sequence[_Item]) -> None:
        predictor, journal = self._predictor, self.journal
        keys = [key_of(item.case.id, item.posed) if predictor.identity else str(n) for n, item in enumerate(batch)]
        new = {key: item for key, item in zip(keys, batch, strict=True) if key not in journal.known or item.plotted}
        marks = {}
        for (key, item), predictions in zip(new.items(), _predict(predictor, list(new.values())), strict=True):
            marks[key] = self._benchmark.mark(item.posed, predictions)
            if item.plotted:
                self.shown.append((item.case.id, item.posed, predictions))
        if predictor.identity:
            journal.add(marks)
        for key, item in zip(keys, batch, strict=True):
            self._keep(predictor, item.case, marks[key] if key in marks else journal.known[key])
        for baseline in self.baselines:
            own = [item for item in batch if isinstance(item.posed.queries[0], baseline.takes)]
            for item, predictions in zip(own, _predict(baseline, own), strict=True):
                self._keep(baseline, item.case, self._benchmark.mark(item.posed, predictions))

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
    """For each item, a prediction for each of its queries."""
    by_kind = defaultdict(list)
    for item in items:
        for query in item.posed.queries:
            by_kind[type(query)].append(query)
    made = {q: p for queries in by_kind.values() for q, p in zip(queries, predictor.predict(queries), strict=True)}
    return [[_markable(query, made[query]) for query in item.posed.queries] for item in items]


def _markable(query: Query, prediction: Prediction) -> Prediction:
    """A series with a gap, or of another length, is no answer. Its steps would otherwise drop out of a mean."""
    if not (isinstance(query, SeriesQuery) and isinstance(prediction, list)):
        return prediction
    is_sane = all((np.abs(values) <= _WILDEST).all() for one in prediction for values in (one.values, one.paths))
    return prediction if is_sane and [len(one.values) for one in prediction] == query.wanted else None


def _write(result: Result, texts: dict[str, str], shown: Sequence[Shown], folder: Path) -> None:
    with file_errors(f"write to {folder}"):
        plotted = bool(shown) and plot_cases(shown, folder / "cases.png")
        result.files = [str(folder / name) for name in ("result.json", *texts, *["cases.png"] * plotted)]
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
