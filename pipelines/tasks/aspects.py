"""The `aspect_forecasting` task, which writes MAP4TS's four prompts before a forecast."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, Field, PositiveInt, model_validator

from tsllm.analysis import Scope
from tsllm.pipelines.tasks.base import Candidates, Kit
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.forecasting import Forecasting
from tsllm.pipelines.tasks.shapes import WindowSample, shared_in_words, traits, typical_in_words
from tsllm.pipelines.tasks.teacher_task import Assignment, TeacherTask
from tsllm.pipelines.tasks.windows import targets
from tsllm.pipelines.teachers import Evidence
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.frequency import MICROSECONDS, Frequency
from tsllm.schemas.record import Record, Span
from tsllm.sources import About
from tsllm.templates.aspects import ASPECT_FIELDS, ASPECTS, TASK, Aspects, Form, Guide, Scale, Shape, moments
from tsllm.templates.fields import FORECAST_FIELDS, Fields
from tsllm.templates.wordings import Wording

Sizes = tuple[tuple[PositiveInt, PositiveInt], ...]

# The paper's Table 6: a patch's steps, and a window's patches.
_SCALES: Mapping[Frequency | None, Sizes] = {
    Frequency(1, "h"): ((24, 7), (168, 2), (720, 1)),
    Frequency(1, "D"): ((7, 12), (30, 6), (365, 1)),
    Frequency(1, "W"): ((1, 12), (4, 6), (52, 1)),
    Frequency(1, "M"): ((1, 6), (12, 1)),
}
_WINDOW_STEPS = range(2, 16_385)
_OVERVIEW_WINDOWS = 50
_MOST_TITLES = 12
_WORDS = {"overview": 130, "typical": 60, "shared": 40}  # three scales of these fit GPT-2's 1,024 tokens


class Study(BaseModel):
    """What was measured on a dataset: the computed guide, and the material from which a teacher can reword it."""

    guide: Guide
    titles: list[str]
    members: list[list[list[list[float]]]]  # by scale and shape: the typical window, then its neighbours


@dataclass(slots=True)
class _Origins(Candidates):
    spread: float = 0.0  # of the channel's training split


class AspectForecasting(TeacherTask):
    """Asks for a forecast after MAP4TS's prompts."""

    studies = True

    aspects: Aspects = Field(ASPECTS, description="The prompts to write. `[]` gives none.")
    form: Form = Field("minimal", description="`minimal` or `verbose`.")
    context: int | None = Field(
        None, ge=2, le=65_536, description="By default 336, or 96 for steps longer than a day."
    )
    horizon: int | None = Field(None, ge=1, le=65_536, description="By default 96, or 48 for such steps.")
    stride: int = Field(1, ge=1, description="Steps between origins. Raise it for a large source.")
    scales: Annotated[Sizes, Field(min_length=1, max_length=8)] | None = Field(
        None, description="The local windows, as `[[steps in a patch, patches], ...]`."
    )
    clusters: int = Field(4, ge=1, le=256, description="Typical shapes at each scale.")
    use_teacher: bool = Field(True, description="Whether the recipe's teachers write the text.")

    @model_validator(mode="after")
    def _windows_have_a_shape(self) -> Self:
        if any(patch * patches not in _WINDOW_STEPS for patch, patches in self.scales or ()):
            raise ValueError(f"scales: a window, which is patch times patches, has 2 to {_WINDOW_STEPS[-1]:,} steps.")
        return self

    @property
    def needs_teacher(self) -> bool:
        """False, because a teacher writes only about the dataset and never about a single example."""
        return False

    def with_teachers(self, teachers: Sequence[Mapping[str, Any]], source: About) -> Self:
        wanted = self.use_teacher and (teachers or self.teachers) and {"global", "local"} & set(self.aspects)
        return self._with_ensemble(teachers, source) if wanted else self

    def remote_problem(self) -> None:
        """Returns None, because the launching process asks the teacher."""

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {TASK: FORECAST_FIELDS} | {f"aspect_{a}": ASPECT_FIELDS[a] for a in ASPECTS if a in self.aspects}

    def lengths(self, freq: Frequency | None) -> tuple[int, int]:
        """Returns the context and the horizon, by default the paper's for this frequency."""
        day = MICROSECONDS["D"]
        slow = (
            freq is not None
            and freq.unit not in ("B", "C")
            and freq.multiple * MICROSECONDS.get(freq.unit, 2 * day) > day
        )
        return self.context or (96 if slow else 336), self.horizon or (48 if slow else 96)

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        groups = _forecasting(*self.lengths(record.freq), self.stride).candidates(record, span)
        trained = next((own.stop for own in record.spans() if own.split == "train"), 0)
        return [
            _Origins(g.positions, g.usual, g.points, g.channels, moments(g.channels[0].values[:trained])[1])
            for g in groups
        ]

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        assert isinstance(group, _Origins)
        context, horizon = self.lengths(record.freq)
        forecast = _forecasting(context, horizon, self.stride).draw(record, span, group, position, dice)
        (history,), prompts = forecast.inputs, {}
        if self.aspects:
            prompts = _guide(kit.study).prompts(forecast.fields, group.channels[0].values[:position], context)
        spread = group.spread or moments(history.values)[1] or 1.0
        example = forecast.example(TASK, dice, kit, aspects=list(prompts), spread=float(f"{spread:.9g}"))
        # A part for each prompt, so that MAP4TS can take them apart again.
        opening = [f"{prompt}\n\n" for prompt in prompts.values()]
        example.messages[0] = Message("user", [*opening, *example.messages[0].parts])
        return example

    def study(self, dataset: str, records: Iterable[Record], kit: Kit, seed: int) -> str:
        first: Record | None = None
        samples: dict[int, WindowSample] = {}
        titles: dict[str, None] = {}
        for record in records:
            if first is None:
                first = record
                samples = {length: WindowSample(length, seed) for length in self._sampled_lengths(record.freq)}
            for channel in targets(record):
                if len(titles) < _MOST_TITLES:
                    titles[record.window(channel, 0, 0).title] = None
                for sample in samples.values():
                    sample.offer(f"{record.id} {channel.name}", channel)
        freq = first.freq if first else None
        context, horizon = self.lengths(freq) if first else (0, 0)
        guide = Guide(
            dataset=dataset,
            description=first.description if first else None,
            every=freq.words if freq else None,
            context=context,
            horizon=horizon,
            form=self.form,
            wordings={a: self._in_form(kit.wordings[f"aspect_{a}"]).source for a in ASPECTS if a in self.aspects},
        )
        if first and "global" in self.aspects and (windows := list(samples[context].windows()[:_OVERVIEW_WINDOWS])):
            guide.overview = f"Of {len(windows)} stretches of {context} steps from its past, {traits(windows)}."
        members = []
        for patch, patches in self._scales(freq) if first else ():
            if clusters := samples[patch * patches].clusters(self.clusters):
                shown = [[window.round(1) + 0.0 for window in cluster.members] for cluster in clusters]
                shapes = [
                    Shape(
                        centre=" ".join(f"{value:z.2f}" for value in cluster.centre),
                        typical=typical_in_words(typical, patches),
                        shared=shared_in_words(neighbours),
                    )
                    for cluster, (typical, *neighbours) in zip(clusters, shown, strict=True)
                ]
                guide.scales.append(Scale(patch=patch, patches=patches, shapes=shapes))
                members.append([[window.tolist() for window in own] for own in shown])
        return Study(guide=guide, titles=list(titles), members=members).model_dump_json()

    def _scales(self, freq: Frequency | None) -> Sizes:
        if "local" not in self.aspects:
            return ()
        quarter = min(max(self.lengths(freq)[0] // 4, 2), _WINDOW_STEPS[-1] // 4)
        return self.scales or _SCALES.get(freq) or ((quarter, 1), (quarter, 2), (quarter, 4))

    def _sampled_lengths(self, freq: Frequency | None) -> set[int]:
        overview = {self.lengths(freq)[0]} if "global" in self.aspects else set()
        return overview | {patch * patches for patch, patches in self._scales(freq)}

    def _in_form(self, wordings: Sequence[Wording]) -> Wording:
        return next((wording for wording in wordings if wording.name == self.form), wordings[0])

    def inquiries(self, study: str) -> dict[str, Example]:
        return dict(self._inquiries(Study.model_validate_json(study))) if self.ensemble else {}

    def _inquiries(self, study: Study) -> Iterator[tuple[str, Example]]:
        guide = study.guide
        about = {"dataset": guide.dataset, "description": guide.description, "every": guide.every}
        if "global" in self.aspects and study.titles:
            yield self._inquiry("overview", about | {"titles": study.titles, "measured": guide.overview}, [])
        for number, (scale, shapes) in enumerate(zip(guide.scales, study.members, strict=True)):
            for shape, (typical, *neighbours) in enumerate(shapes):
                yield self._inquiry(f"typical {number} {shape}", about | {"patch": scale.patch}, [typical])
                if neighbours:
                    yield self._inquiry(f"shared {number} {shape}", about | {"patch": scale.patch}, neighbours)

    def _inquiry(self, key: str, fields: Fields, windows: Sequence[Sequence[float]]) -> tuple[str, Example]:
        """The windows have no dates, from which a teacher could recall what followed."""
        subject = key.split()[0]
        series = [Series(f"stretch {letter}", np.array(own)) for letter, own in zip("ABCDE", windows, strict=False)]
        known = {"channels": len(series), "patch": fields["patch"]} if series else {}
        evidence = Evidence(Scope(series, fields=known), () if series else ("world",))
        assignment = Assignment("aspect_teacher", fields | {"subject": subject}, series, evidence, _WORDS[subject])
        return key, self.draft(assignment, _reply, Dice(key), Kit({}, 1 << 30))

    def conclude(self, study: str, replies: Mapping[str, str]) -> str:
        guide = Study.model_validate_json(study).guide
        guide.overview = replies.get("overview", guide.overview)
        for number, scale in enumerate(guide.scales):
            for place, shape in enumerate(scale.shapes):
                shape.typical = replies.get(f"typical {number} {place}", shape.typical)
                shape.shared = replies.get(f"shared {number} {place}", shape.shared)
        return guide.model_dump_json()


def _reply(words: str) -> Example:
    return Example([Message("assistant", [words])], [])


@lru_cache(maxsize=64)
def _forecasting(context: int, horizon: int, stride: int) -> Forecasting:
    lengths = {"context": context, "horizon": horizon}
    return Forecasting.model_validate(lengths | {"channels": 1, "covariates": 0, "stride": stride})


_guide = lru_cache(maxsize=16)(Guide.model_validate_json)
