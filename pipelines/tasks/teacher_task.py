"""What the tasks that ask a teacher have in common."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, computed_field

from tsllm.pipelines.tasks import teacher_material
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.teachers import Draft, Evidence, Request, Teacher, digest, parse_teachers
from tsllm.pipelines.teachers.diagnoses import vocabulary
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.example import Example, Floats, Series, series_tokens
from tsllm.schemas.record import Record, Span
from tsllm.schemas.storage import is_local, locate
from tsllm.sources import About
from tsllm.templates.fields import Fields, window_fields
from tsllm.templates.wordings import builtin_wording

PLACEHOLDER = "[the teacher's words]"

_ANCHOR_CHANGES = 8
_TOKENS_PER_WORD = 1.5
_TOKENS_PER_CITED_WORD = 3  # expressions double a reply
_SHARE_OF_LIMIT = 0.75  # how much of the words that it may use a model usually does
_MOST_NUMBERS = 16_384
_NOT_IN_SUBJECT = ("dataset", "channels")  # a file's name, and the places of the series in the student's prompt


def _as_weights(given: Any) -> Any:
    names = [given] if isinstance(given, str) else given
    return dict.fromkeys(map(str, names), 1.0) if isinstance(names, list | tuple) else given


def _some_weight(weights: dict[str, float]) -> dict[str, float]:
    if not any(weights.values()) or min(weights.values()) < 0:
        raise ValueError("weights cannot be negative, and one at least must be above 0.")
    return {name: weight for name, weight in weights.items() if weight}


Weights = Annotated[dict[str, float], BeforeValidator(_as_weights), AfterValidator(_some_weight)]
"""A name, a list of names, or names with weights."""


def case_fields(record: Record, series: Sequence[Series]) -> Fields:
    """Returns the template fields that both the student and the teacher get for a record."""
    fields = window_fields(record, series) | {"attributes": record.attributes}
    del fields["item"]  # ids such as `faulty_07` state an answer
    return fields


def weighted_choice(weights: Mapping[str, float], dice: Dice, purpose: str) -> str:
    """Draws a name by its weight.

    Each name gets its own random number, so a change of weights alters as few examples, and paid replies, as possible.
    """

    def waiting_time(name: str) -> float:
        return -math.log((Dice(f"{dice.name} {purpose} {name}").below(1 << 52) + 0.5) / (1 << 52)) / weights[name]

    return min(weights, key=waiting_time)


@dataclass
class Assignment:
    """What a teacher is asked to write, and what its reply is checked against.

    `template` has the wordings `system` and `user`, and `fields` fill them. `series` are the first of the
    evidence's scope. Of more than `most_numbers` values, the teacher gets only the measurements.
    """

    template: str
    fields: Fields
    series: Sequence[Series]
    evidence: Evidence
    words: int
    most_numbers: int = _MOST_NUMBERS


class TeacherTask(Task):
    """A task whose examples, or whose study, a teacher completes."""

    teachers: Weights | None = Field(
        None, description="A name, a list, or names with weights. The default is all but the judge."
    )
    judge: str | None = Field(None, description="The teacher that reviews each answer's prose and relevance.")
    attempts: int = Field(
        2, ge=1, le=20, description="Replies to ask for before an example is dropped, including repairs."
    )
    least_claims: int = Field(0, ge=0, description="The fewest true citations in an accepted answer.")
    precision: int | None = Field(None, ge=0, le=12, description="Decimals of the values that the teacher sees.")
    normalise: teacher_material.Scaling = Field(
        "none", description="Scales the values that the teacher sees. Its answer keeps the raw units."
    )
    guidance: str | None = Field(None, description="An extra instruction for the teacher.")
    send_credentialed: bool = Field(
        False, exclude=True, description="Lets a restricted source's records go to a teacher on another machine."
    )

    _ensemble: dict[str, Teacher] = PrivateAttr(default_factory=dict)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ensemble(self) -> dict[str, Teacher]:
        """The writers and the judge, by name. As a field it is in the part's fingerprint."""
        return self._ensemble

    @property
    def needs_teacher(self) -> bool:
        return True

    def with_teachers(self, teachers: Sequence[Mapping[str, Any]], source: About) -> Self:
        return self._with_ensemble(teachers, source) if self.needs_teacher else self

    def _with_ensemble(self, teachers: Sequence[Mapping[str, Any]], source: About) -> Self:
        known = parse_teachers(teachers)
        if not known:
            raise UserError("its task needs an LLM. Add `teachers: [{name: ..., kind: openai, model: ...}]`.")
        judges = [self.judge] if self.judge else []
        for option, names in (("teachers", self.teachers or ()), ("judge", judges)):
            if unknown := [name for name in names if name not in known]:
                raise UserError(f"{option}: the recipe has none named {unknown[0]!r}. {suggest(unknown[0], known)}")
        task = self.model_copy()
        task._ensemble = {name: known[name] for name in [*(self.teachers or known), *judges]}
        outside = [name for name, teacher in task._ensemble.items() if not teacher.is_local]
        if (source.credentialed or source.terms == "restricted") and outside and not self.send_credentialed:
            raise UserError(
                f"its source is restricted, and teacher {outside[0]!r} is not on this machine. Use a local teacher, "
                "or, if the data's terms allow that endpoint, give the task `send_credentialed: true`."
            )
        return task

    def remote_problem(self) -> str | None:
        for name, teacher in self._ensemble.items():
            if teacher.is_local:
                return f"Workers cannot reach teacher {name!r} on this machine. Give a `base_url` that they can."
            if teacher.needs_key and not teacher.api_key_secret:
                return f"Workers cannot see this machine's variables. Give teacher {name!r} an `api_key_secret`."
            if teacher.cache and is_local(locate(teacher.cache)):
                return f"Workers cannot reach the `cache` of teacher {name!r}. Remove it, or put it in a bucket."
            if not teacher.max_workers and (teacher.requests_per_minute or teacher.tokens_per_minute):
                return (
                    f"Workers share no counter. Give teacher {name!r} `max_workers`, the number of processes "
                    "among which its per-minute limits are divided."
                )
            if (teacher.max_workers or 1) > teacher.concurrency:
                return f"Give teacher {name!r} a `concurrency` of at least its `max_workers`."
        return None

    def rehearse(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        draft = self.make(record, span, group, position, dice, kit)
        if not isinstance(draft, Draft):
            return draft
        example = draft.with_words(" ".join(["the"] * (draft.likely_tokens // 2)))
        example.meta["estimate"] = draft.estimate()
        return example

    def sample_key(self, record: Record) -> str:
        """Leaves out file names and late values, so that a renamed or extended file keeps its paid examples."""
        anchors = [(channel.name, _first_changes(channel.values)) for channel in record.channels[:2]]
        return digest([record.time_at(0), anchors])

    def choose_teacher(self, dice: Dice) -> Teacher:
        """Draws the teacher that writes an example. The judge is chosen only if it is named or alone."""
        ensemble = self._ensemble
        writers = [name for name in ensemble if name != self.judge] or ensemble
        return ensemble[weighted_choice(self.teachers or dict.fromkeys(writers, 1.0), dice, "teacher")]

    def draft(self, assignment: Assignment, write: Callable[[str], Example], dice: Dice, kit: Kit) -> Draft:
        """Prepares an example for a teacher to complete. `write` builds the example around an answer.

        It is first called with a placeholder, so that a faulty template or a lack of room shows before anything is
        paid.
        """
        teacher, example = self.choose_teacher(dice), write(PLACEHOLDER)
        words = _word_limit(teacher, assignment.words) * _SHARE_OF_LIMIT
        text = sum(len(part) for _, parts in example.messages for part in parts if isinstance(part, str)) // 4
        series = sum(series_tokens(len(one.values)) for one in example.series)
        if series + text + words * _TOKENS_PER_WORD / 2 > kit.max_tokens:
            raise Drop("no room for an answer within max_tokens")
        return Draft(
            example.messages,
            example.series,
            example.task,
            meta=example.meta,
            teacher=teacher,
            render=partial(self._request, assignment),
            evidence=assignment.evidence,
            judge=self._ensemble[self.judge] if self.judge else None,
            attempts=self.attempts,
            least_claims=self.least_claims,
            likely_tokens=round(words * _TOKENS_PER_CITED_WORD),
            write=write,
        )

    def _request(self, assignment: Assignment, teacher: Teacher, prompt: str | None) -> Request:
        series, evidence = assignment.series, assignment.evidence
        plot = teacher_material.as_plot(series, self.normalise) if teacher.show == "plot" and series else None
        fields = assignment.fields | {
            "rules": _rules(is_ecg=evidence.findings is not None),
            "marks": _marks(evidence.marks),
            "words": _word_limit(teacher, assignment.words),
            "guidance": self.guidance,
        }
        if prompt is None:
            prompt = _render(assignment.template, "user", fields | {"material": self._material(assignment, teacher)})
        return Request(
            _render(assignment.template, "system", fields), prompt, plot, self._subject(assignment, teacher)
        )

    def _material(self, assignment: Assignment, teacher: Teacher) -> str:
        """The series with their measurements, and the fields. An ECG's samples would tell a model nothing."""
        scope = assignment.evidence.scope
        series = assignment.series if assignment.evidence.findings is None else ()
        names = ["x"] if len(series) == 1 else [f"x{number}" for number in range(1, len(series) + 1)]
        numbers = teacher.show == "numbers" and sum(len(one.values) for one in series) <= assignment.most_numbers
        channels = [
            {
                "name": name,
                "title": one.title,
                "rows": teacher_material.as_rows(scope.signal(name), self.normalise, self.precision)
                if numbers
                else (),
                "measurements": teacher_material.measurements(scope, name),
            }
            for name, one in zip(names, series, strict=True)
        ]
        fields = {
            "channels": channels,
            "correlations": teacher_material.correlations(scope, names),
            "scaling": teacher_material.SCALINGS[self.normalise],
            "fields": [f'field("{name}") = {value}' for name, value in scope.fields.items()],
            "findings": [
                {"statement": one.statement, "name": one.names[0], "meaning": one.meaning, "uncertain": one.uncertain}
                for one in assignment.evidence.findings or ()
            ],
        }
        return _render("citing", "material", fields)

    def _subject(self, assignment: Assignment, teacher: Teacher) -> str:
        """What the cache key covers. Any change to this makes users pay for their replies again."""
        fields = {name: value for name, value in assignment.fields.items() if name not in _NOT_IN_SUBJECT}
        series = [(one.title, _checksum(one.values)) for one in assignment.series]
        options = [teacher.show, self.precision, self.normalise, self.guidance]
        return digest([assignment.template, fields, series, options])


def _first_changes(values: Floats) -> list[tuple[int, float]]:
    """Many series of a dataset may begin with the same run of zeros or gaps."""
    filled = np.nan_to_num(values)
    steps = np.flatnonzero(filled[1:] != filled[:-1])[:_ANCHOR_CHANGES] + 1
    return list(zip(steps.tolist(), filled[steps].tolist(), strict=True))


def _checksum(values: Floats) -> str:
    """A gap has many bit patterns, so all are given one."""
    return hashlib.sha256(np.where(np.isnan(values), np.inf, values).astype("<f8").tobytes()).hexdigest()


def _render(template: str, wording: str, fields: Fields) -> str:
    return "".join(map(str, builtin_wording(template, wording).render(fields, 0)))


@cache
def _rules(*, is_ecg: bool) -> str:
    if is_ecg:
        return _render("citing", "ecg", {kind: vocabulary()[kind] for kind in ("neutral", "advice", "labels")})
    return _render("citing", "series", {})


@cache
def _marks(marks: tuple[str, ...]) -> str:
    return _render("citing", "marks", {"marks": marks})


def _word_limit(teacher: Teacher, words: int) -> int:
    """Leaves a margin, since a reply that is cut off is paid for and useless."""
    return max(min(words, teacher.max_tokens // (2 * _TOKENS_PER_CITED_WORD)), 1)
