"""An example that waits for a teacher's words, and the exchange that completes it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tsllm.analysis import record_citations
from tsllm.pipelines.teachers import judging
from tsllm.pipelines.teachers.checker import Checker
from tsllm.pipelines.teachers.checks import Evidence, Verdict
from tsllm.pipelines.teachers.client import Client
from tsllm.pipelines.teachers.exchange import UNANSWERED, Reply, Request
from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.example import Example
from tsllm.schemas.manifest import TeacherWork

_MOST_PROBLEMS = 20  # in a request for a repair


class Quote(NamedTuple):
    """What a draft is likely to cost if its first reply is accepted, and that reply's cache key."""

    key: str
    teacher: str
    prompt_tokens: int
    completion_tokens: int
    judge: str | None = None

    def requests(self) -> list[tuple[str, int, int]]:
        """Each request's teacher, and its tokens in and out."""
        own = (self.teacher, self.prompt_tokens, self.completion_tokens)
        if self.judge is None:
            return [own]
        return [own, (self.judge, self.prompt_tokens + self.completion_tokens, judging.LIKELY_TOKENS)]


@dataclass(slots=True, eq=False, kw_only=True)
class Draft(Example):
    """A whole example, with a stand-in where the teacher's words will go.

    `render` writes the request for a teacher. Measuring the series for the prompt takes most of a draft's time, so
    it also takes a `prompt` that a worker has written before.
    """

    teacher: Teacher
    render: Callable[[Teacher, str | None], Request]
    evidence: Evidence
    attempts: int
    least_claims: int
    likely_tokens: int  # of the reply
    write: Callable[[str], Example]  # the example, with these words
    judge: Teacher | None = None
    keeps_prompt: bool = False  # in the example's `meta`
    prompt: str | None = None
    _request: Request | None = None

    @property
    def request(self) -> Request:
        self._request = self._request or self.render(self.teacher, self.prompt)
        return self._request

    def quote(self) -> Quote:
        request, judge = self.request, self.judge.name if self.judge else None
        return Quote(request.key(self.teacher, 1), self.teacher.name, request.likely_tokens, self.likely_tokens, judge)

    def estimate(self) -> dict[str, float]:
        """The `requests`, `teacher_tokens` and `cost` if the first reply is accepted. A missing price counts as 0."""
        requests, teachers = self.quote().requests(), self.teachers
        costs = [one.price.of(*tokens) for one, (_, *tokens) in zip(teachers, requests, strict=True) if one.price]
        tokens = sum(read + written for _, read, written in requests)
        return {"requests": len(requests), "teacher_tokens": tokens, "cost": sum(costs)}

    @property
    def teachers(self) -> list[Teacher]:
        """The writer, and the judge if there is one."""
        return [self.teacher, self.judge] if self.judge else [self.teacher]

    def with_words(self, words: str) -> Example:
        """The finished example. The citations in `words` move to its `meta`."""
        example = record_citations(self.write(words))
        example.id, example.dataset, example.entities = self.id, self.dataset, self.entities
        example.meta |= self.evidence.scope.meta() | {"teacher": self.teacher.name, "model": self.teacher.model}
        if self.keeps_prompt:
            example.meta["teacher_prompt"] = f"{self.request.system}\n\n{self.request.prompt}"
        return example


class Attempt(NamedTuple):
    """One reply of a teacher, with the result of its checks."""

    reply: Reply
    verdict: Verdict
    is_repair: bool


@dataclass
class Outcome:
    """What became of a draft. `example` is None where every reply was rejected."""

    teacher: Teacher
    attempts: list[Attempt] = field(default_factory=list)
    judgements: list[tuple[Teacher, Reply]] = field(default_factory=list)
    example: Example | None = None

    @property
    def reason(self) -> str:
        """The reason under which a dropped example is counted."""
        return f"teacher {self.teacher.name}: {self.attempts[-1].verdict.fault}"

    def rejections(self) -> list[dict[str, str]]:
        """Each rejected reply with its reason and its problems, for a preview."""
        return [
            {"reason": verdict.fault, "sentence": " ".join(verdict.problems), "reply": reply.text}
            for reply, verdict, _ in self.attempts
            if verdict.fault
        ]

    def _writers_work(self) -> TeacherWork:
        works = []
        for reply, verdict, is_repair in self.attempts:
            work = _usage(self.teacher, reply)
            if verdict.fault:
                work.rejected = {verdict.fault: 1}
            else:
                work.accepted, work.repaired, work.unchecked = 1, int(is_repair), int(not verdict.checked)
                work.citations, work.unverifiable = verdict.checked, verdict.unverifiable
            works.append(work)
        return works[0] if len(works) == 1 else TeacherWork.sum(works)

    def works(self) -> list[tuple[str, TeacherWork]]:
        """What each teacher did, the judge included, for `TeacherWork.by_name`."""
        judged = [(judge.name, _usage(judge, reply)) for judge, reply in self.judgements]
        return [(self.teacher.name, self._writers_work()), *judged]


def _usage(teacher: Teacher, reply: Reply) -> TeacherWork:
    read, written = reply.prompt_tokens or 0, reply.completion_tokens or 0
    cost = reply.cost
    if cost is None:
        cost = teacher.price.of(read, written) if teacher.price else 0.0
    return TeacherWork(replies=1, prompt_tokens=read, completion_tokens=written, cost=cost)


def was_unanswered(work: TeacherWork) -> bool:
    """Whether a server failed on some request. A unit with such work should be written again by the next build."""
    return any(ending in work.rejected for ending in UNANSWERED)


async def complete(
    draft: Draft, client: Callable[[Teacher], Client], checker: Checker, note: Callable[[Verdict], None]
) -> Outcome:
    """Asks until a reply is accepted. `note` is told the verdict on each reply that is bought now.

    A rejected reply goes back once with its problems. The cache key of that request holds only the attempt's
    number, so a change to the checks or to their wording buys nothing again.
    """
    outcome, request = Outcome(draft.teacher), draft.request
    for number in range(1, draft.attempts + 1):
        reply, is_new = await client(draft.teacher).ask(request, number)
        verdict = await _verdict(draft, reply, checker)
        if verdict.fault is None and draft.judge:
            material = draft.request if draft.judge.show == draft.teacher.show else draft.render(draft.judge, None)
            review = judging.review_request(material, verdict.text)
            ruling, _ = await client(draft.judge).ask(review, 1)
            outcome.judgements.append((draft.judge, ruling))
            verdict = judging.objection(ruling) or verdict
        outcome.attempts.append(Attempt(reply, verdict, is_repair=request.follow_up is not None))
        if is_new:
            note(verdict)
        if verdict.fault is None:
            outcome.example = draft.with_words(verdict.text)
            outcome.example.meta |= {"attempt": number, "claims_checked": verdict.checked}
            break
        if verdict.fault in UNANSWERED:
            break
        if verdict.problems and request.follow_up is None:
            request = replace(request, follow_up=(reply.text, repair_prompt(verdict)))
        else:
            request = draft.request
    return outcome


async def _verdict(draft: Draft, reply: Reply, checker: Checker) -> Verdict:
    if reply.ending != "complete":
        return Verdict(reply.ending)
    verdict = await checker.check(reply.text, draft.evidence)
    if verdict.fault is None and verdict.checked < draft.least_claims:
        problem = f"Only {verdict.checked} citations could be checked. Give at least {draft.least_claims}."
        return Verdict("too few checked claims", (problem,))
    return verdict


def repair_prompt(verdict: Verdict) -> str:
    """Returns the message that asks a teacher to correct a rejected reply."""
    problems = [re.sub(r"\s+", " ", problem) for problem in dict.fromkeys(verdict.problems)][:_MOST_PROBLEMS]
    listed = "".join(f"- {problem}\n" for problem in problems)
    return (
        f"Your reply did not pass the checks:\n{listed}\n"
        "Write the whole reply again, under the same rules. Correct or remove each of these, and any conclusion that "
        "rested on one. Leave the rest as it is, and do not mention the correction."
    )
