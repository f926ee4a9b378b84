"""A corpus's held-out split. Each example is marked in the way that its answer allows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from tsllm.analysis.scored import ScoredData, Search, Sourced
from tsllm.analysis.stretches import source_of
from tsllm.evaluation.benchmarks.base import COVERAGE, UNSCORED, Benchmark, Case, Marks, Posed, covered
from tsllm.evaluation.benchmarks.replies import REPLY_METRICS, reply_marks
from tsllm.evaluation.forecast_errors import stand_in
from tsllm.evaluation.metrics import Metric
from tsllm.evaluation.queries import (
    Continuation,
    Passage,
    Prediction,
    Question,
    SeriesQuery,
    Surprise,
    Training,
)
from tsllm.evaluation.rewards import answer_kind, score
from tsllm.model.forecasters.base import season_of
from tsllm.pipelines.tasks.answer_keys import scoring_meta
from tsllm.schemas.checkpoint import TrainedCorpus
from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.example import SPLITS, Example, Floats, Message, answer_turn, blanked, response_series
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.manifest import Manifest, Part
from tsllm.schemas.options import Names
from tsllm.schemas.shards import read_part
from tsllm.schemas.storage import PathLike, locate
from tsllm.templates.aspects import moments

_TRAINING_EXAMPLES = 5000  # of each part, for the majority
_SEARCHED_UNASKED = 1 << 22  # series tokens; a larger corpus is searched only with --corpus
_BREAKDOWNS = ("family", "form", "wording", "event", "phrasing", "topic", "quiet")  # keys of an example's `meta`
_LONG_ANSWERS = ("ranges", "events", "statistics")  # they get room for a longer reply, and a perplexity too


class Corpus(Benchmark):
    """Scores a model on the validation or test examples of a built corpus.

    Each model is scored on the examples that it can do. The first reply of a conversation is read by the scorer behind
    `reward`. The result's `by` has each part and its breakdowns, such as `questions/family/has_cycle` and
    `PART/class/NAME`. A number counts towards `accuracy` within its tolerance, and its `relative_error` is capped at
    1.
    """

    baselines = ("majority", "seasonal_naive", "naive")
    metrics: ClassVar = {
        **REPLY_METRICS,
        "coverage": COVERAGE,
        "nmae": Metric("error", "series"),
        "nmae_without_text": Metric("without_text", "announced"),
        "text_gain": Metric("with_text", "without_text", report=lambda ratio: 1 - ratio),
        **{
            f"{kind}perplexity": Metric(f"{kind}nats", f"{kind}tokens", report=np.exp)
            for kind in ("", "backbone_", "response_")
        },
    }
    headline = (
        *("accuracy", "relative_error", "micro_f1", "macro_f1", "f1", "precision", "recall", "reward"),
        *("nmae", "coverage", "nmae_without_text", "text_gain"),
        *("perplexity", "backbone_perplexity", "response_perplexity"),
    )
    asks_questions = True
    is_mixed = True

    split: Literal["validation", "test"] = Field("test", description="The split to score.")
    parts: Names = Field((), description="The parts to score; by default all.")

    @classmethod
    def reader_options(cls, name: str) -> set[str]:
        return set()

    @cached_property
    def _manifest(self) -> Manifest:
        return Manifest.read(locate(self.data))

    @cached_property
    def _parts(self) -> list[Part]:
        known = {part.name: part for part in self._manifest.parts}
        if unknown := [name for name in self.parts if name not in known]:
            raise UserError(f"{self.data} has no part {unknown[0]!r}. {suggest(unknown[0], known)}")
        parts = [part for name, part in known.items() if name in self.parts or not self.parts]
        if not any(self.split in part.splits for part in parts):
            raise UserError(f"{listing(part.name for part in parts)}: no example is in the {self.split} split.")
        return parts

    @property
    def is_confidential(self) -> bool:
        return any(part.terms == "restricted" for part in self._parts)

    @property
    def holdout(self) -> None:
        return None

    def datasets(self) -> set[str]:
        return set()

    def holds(self, corpus: TrainedCorpus) -> bool:
        shards = self._manifest.shards
        return (
            corpus.sha256 == TrainedCorpus.of(self._manifest).sha256
            and self._manifest.counts.series_tokens <= _SEARCHED_UNASKED
            and all((locate(self.data) / shard.path).exists() for shard in shards)
        )

    def search(self, corpus: PathLike) -> Search:
        """Validation shards count as training data, unless they are what is scored."""
        trained = Manifest.read(locate(corpus))
        scored = ScoredData(_sourced(self.data, self._manifest, self._parts, [self.split]))
        return scored.search(_sourced(corpus, trained, trained.parts, SPLITS[: SPLITS.index(self.split)]))

    @cached_property
    def _training(self) -> dict[str, dict[str, Training]]:
        """By part and stratum. A part is read when its first question is put to a baseline."""
        return {}

    def _training_of(self, part: Part, stratum: str) -> Training:
        if part.name not in self._training:
            training = self._training[part.name] = defaultdict(Training)
            for example in islice(_examples(self.data, part, "train"), _TRAINING_EXAMPLES):
                if _checkable(example):
                    training[_stratum(part, example)].answers[_answer(example)] += 1
        return self._training[part.name][stratum]

    def cases(self) -> Iterator[Case]:
        for part in self._parts:
            for example in _examples(self.data, part, self.split):
                keys = [f"{part.name}/{key}/{example.meta[key]}" for key in _BREAKDOWNS if key in example.meta]
                stratum, is_forecast = _stratum(part, example), "horizon" in example.meta
                # All the series of a wide table are one entity, which would leave nothing to resample.
                unit = (is_forecast and example.series[0].record) or next(iter(example.entities), "")
                event = example.meta.get("drawn_for")  # the windows of one logged event say little more than one
                pose, overlaps = partial(self._pose, example, part), is_forecast or bool(event)
                yield Case(example.id, pose, [part.name, *keys], stratum, event or unit, overlaps)

    def _pose(self, example: Example, part: Part) -> Posed:
        meta = example.meta
        if kind := _checkable(example):
            question = replace(
                Question.of(example),
                options=meta["options"] if kind == "option" else (),
                lettered="letter" in meta,
                reasoned=bool(meta.get("explained")) or kind in _LONG_ANSWERS,
                training=partial(self._training_of, part, _stratum(part, example)),
            )
            passages = [Passage(example)] if kind in _LONG_ANSWERS else []
            return Posed([question, *passages], [_answer(example), scoring_meta(example)])
        if not (wanted := response_series(example)):
            return Posed([Passage(example)], None)
        truths = [example.series[index] for index in wanted]
        inputs = [one if one.scale_from is None else example.series[one.scale_from] for one in truths]
        shown = [one.values for one in inputs]
        truth = [*(one.values for one in truths), shown]
        if "horizon" not in meta:
            return Posed([SeriesQuery.of(example)], truth)
        season = season_of(Frequency.parse(inputs[0].freq) if inputs[0].freq else None)
        variants = [example, *([_unannounced(example)] if "announcement" in meta else [])]
        return Posed([Continuation(blanked(one), (), shown, season) for one in variants], truth)

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        query, first, last = posed.queries[0], predictions[0], predictions[-1]
        marks: Marks = {"asked": len(predictions), "unparsable": sum(one is None for one in predictions)}
        if isinstance(query, Question):
            steps = max((len(one.values) for one in query.prompt.series), default=0)
            marks = reply_marks(
                score(first if isinstance(first, str) else None, posed.truth[1]), posed.truth[1], steps
            )
        elif isinstance(query, SeriesQuery):
            errors = [_normalised_error(posed.truth[:-1], posed.truth[-1], one) for one in predictions]
            if errors[0] is None:
                return {UNSCORED: "examples with a constant input or without a true value"}
            marks |= {"series": 1, "error": errors[0]}
            marks |= {"announced": 1, "with_text": errors[0], "without_text": errors[1]} if errors[1:] else {}
            if isinstance(query, Continuation) and isinstance(first, list):
                counts = Counter[str]()
                for truth, estimate in zip(posed.truth, first, strict=False):
                    counts.update(covered(truth, estimate))
                marks |= counts
        if isinstance(last, Surprise):
            kind = "response_" if query.prompt.series else ""
            marks |= {f"{kind}nats": last.nats, f"{kind}tokens": last.tokens}
            if last.backbone_nats is not None:
                marks |= {"backbone_nats": last.backbone_nats, "backbone_tokens": last.tokens}
        return marks


def _examples(corpus: PathLike, part: Part, split: str) -> Iterator[Example]:
    return read_part(locate(corpus), part, [split])


def _sourced(corpus: PathLike, manifest: Manifest, parts: Sequence[Part], splits: Sequence[str]) -> Iterator[Sourced]:
    for part in parts:
        source = source_of(manifest, part)
        for split in splits:
            yield from ((example, source) for example in _examples(corpus, part, split))


def _checkable(example: Example) -> str | None:
    """The kind of the example's answer, if that is in words and code can check it."""
    kind = None if response_series(example) else answer_kind(scoring_meta(example))
    return None if kind == "series" else kind


def _stratum(part: Part, example: Example) -> str:
    return f"{part.name} {example.meta.get('family', '')} {example.meta.get('form', '')}"


def _answer(example: Example) -> str:
    if example.task == "grounded_qa":
        return str(example.meta["answer"])
    return "".join(map(str, example.messages[answer_turn(example) or 0].parts))


def _unannounced(example: Example) -> Example:
    (role, parts), *rest = example.messages
    return replace(example, messages=[Message(role, parts[:-1]), *rest])


def _normalised_error(truths: Sequence[Floats], inputs: Sequence[Floats], estimates: Prediction) -> float | None:
    """The mean absolute error, in standard deviations of the input. A constant input gives none."""
    errors = []
    for index, (truth, shown) in enumerate(zip(truths, inputs, strict=True)):
        if (spread := moments(shown)[1]) and not np.isnan(truth).all():
            estimate = estimates[index] if isinstance(estimates, list) else stand_in(truth, shown, 1)
            errors.append(np.nanmean(np.abs(truth - estimate.values)) / spread)
    return float(np.mean(errors)) if errors else None
