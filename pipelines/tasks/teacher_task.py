"""What the tasks that ask a teacher have in common."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, computed_field

from tsllm.pipelines.tasks import showing
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.teachers.drafts import Draft
from tsllm.pipelines.teachers.exchange import Request, digest
from tsllm.pipelines.teachers.options import Teacher, parse_teachers
from tsllm.pipelines.teachers.verifier import Evidence, Track
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.example import Example, Series, series_tokens
from tsllm.schemas.record import Record, Span
from tsllm.schemas.storage import is_local, locate
from tsllm.sources import About
from tsllm.templates.fields import Fields, window_fields
from tsllm.templates.wordings import builtin_wordings

STAND_IN = "[the teacher's words]"

_ANCHOR_STEPS = 8  # no task uses a shorter series
_TOKENS_PER_WORD = 1.5
_SHARE_OF_LIMIT = 0.75  # how much of the words that it may use a model usually does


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
    """What both the student and the teacher are told of a record."""
    fields = window_fields(record, series) | {"attributes": record.attributes}
    del fields["item"]  # ids such as `faulty_07` state an answer
    return fields


def weighted_choice(weights: Mapping[str, float], dice: Dice, purpose: str) -> str:
    """Each name draws its own lot, so a change of weights moves no more examples, and replies, than it must."""

    def lot(name: str) -> float:
        return -math.log((Dice(f"{dice.name} {purpose} {name}").below(1 << 52) + 0.5) / (1 << 52)) / weights[name]

    return min(weights, key=lot)


class TeacherTask(Task):
    teachers: Weights | None = None  # all of the recipe's, unless given
    attempts: int = Field(3, ge=1, le=20)
    least_claims: int = Field(0, ge=0)
    precision: int | None = Field(None, ge=0, le=12)
    normalise: showing.Scaling = "none"
    guidance: str | None = None
    send_credentialed: bool = Field(False, exclude=True)

    _ensemble: dict[str, Teacher] = PrivateAttr(default_factory=dict)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ensemble(self) -> dict[str, Teacher]:
        """By name. As a field it is in the part's fingerprint."""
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
        if unknown := [name for name in self.teachers or () if name not in known]:
            raise UserError(f"teachers: the recipe has none named {unknown[0]!r}. {suggest(unknown[0], known)}")
        task = self.model_copy()
        task._ensemble = {name: known[name] for name in self.teachers or known}
        outside = [name for name, teacher in task._ensemble.items() if not teacher.is_local]
        if source.credentialed and outside and not self.send_credentialed:
            raise UserError(
                f"its source is credentialed, and teacher {outside[0]!r} is not on this machine. Use a local teacher, "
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
            if not teacher.max_workers or teacher.max_workers > teacher.concurrency:
                return (
                    f"Workers share no counter. Give teacher {name!r} `max_workers`, the most processes that can run "
                    "at once, and a `concurrency` of at least as much."
                )
        return None

    def rehearse(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        draft = self.make(record, span, group, position, dice, kit)
        if not isinstance(draft, Draft):
            return draft
        example = draft.with_words(" ".join(["the"] * draft.likely_tokens))
        example.meta["estimate"] = draft.estimate()
        return example

    def sample_key(self, record: Record) -> str:
        """Holds no file name and no late values, so that a renamed or longer file keeps its paid examples."""
        first = [(channel.name, channel.values[:_ANCHOR_STEPS].tolist()) for channel in record.channels[:2]]
        return digest([record.id.removeprefix(record.dataset), record.time_at(0), first])

    def choose_teacher(self, dice: Dice) -> Teacher:
        ensemble = self._ensemble
        return ensemble[weighted_choice(self.teachers or dict.fromkeys(ensemble, 1.0), dice, "teacher")]

    def shown(self, record: Record, series: Sequence[Series], tracks: Sequence[Track], numbers: bool) -> Fields:
        """The fields of a teacher's template that present the series."""
        channels = [
            {
                "title": one.title,
                "numbers": numbers and showing.as_numbers(showing.scaled(one.values, self.normalise), self.precision),
                "facts": showing.facts_in_words(record, one, dict(track.facts)),
            }
            for one, track in zip(series, tracks, strict=True)
        ]
        scaling = showing.SCALINGS[self.normalise]
        return {"channels": channels, "correlations": showing.correlations(series), "scaling": scaling}

    def request(
        self, template: str, fields: Fields, teacher: Teacher, series: Sequence[Series], words: int
    ) -> Request:
        """`template` has the wordings `system` and `user`."""
        plot = showing.as_plot(series, self.normalise) if teacher.show == "plot" and series else None
        own = {"guidance": self.guidance, "plot": bool(plot), "words": _word_limit(teacher, words)}
        texts = {wording.name: str(wording.render(fields | own, 0)[0]) for wording in builtin_wordings(template)}
        return Request(texts["system"], texts["user"], plot)

    def draft(
        self,
        write: Callable[[str], Example],
        teacher: Teacher,
        request: Request,
        evidence: Evidence,
        words: int,
        kit: Kit,
    ) -> Draft:
        """Whatever is wrong with the student's side shows here, before the teacher is paid."""
        example = write(STAND_IN)
        likely = round(_word_limit(teacher, words) * _SHARE_OF_LIMIT * _TOKENS_PER_WORD)
        text = sum(len(part) for _, parts in example.messages for part in parts if isinstance(part, str)) // 4
        if sum(series_tokens(len(one.values)) for one in example.series) + text + likely // 2 > kit.max_tokens:
            raise Drop("no room for an answer within max_tokens")
        return Draft(
            example.messages,
            example.series,
            example.task,
            meta=example.meta,
            teacher=teacher,
            request=request,
            evidence=evidence,
            attempts=self.attempts,
            least_claims=self.least_claims,
            likely_tokens=likely,
            write=write,
        )


def _word_limit(teacher: Teacher, words: int) -> int:
    """Leaves a margin, since a reply that is cut off is paid for and useless."""
    return max(min(words, teacher.max_tokens // 2), 1)
