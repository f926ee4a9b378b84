"""An example that waits for a teacher's words."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tsllm.pipelines.teachers.client import Client
from tsllm.pipelines.teachers.exchange import Reply, Request
from tsllm.pipelines.teachers.options import Teacher
from tsllm.pipelines.teachers.verifier import Evidence, Verdict, tidy, verify
from tsllm.schemas.example import Example
from tsllm.schemas.manifest import TeacherWork


@dataclass(slots=True, eq=False, kw_only=True)
class Draft(Example):
    """A whole example, with a stand-in where the teacher's words will go."""

    teacher: Teacher
    request: Request
    evidence: Evidence
    attempts: int
    least_claims: int
    likely_tokens: int  # of the reply
    write: Callable[[str], Example]  # the example, with these words

    def estimate(self) -> dict[str, float]:
        """If the first reply is accepted."""
        read, price = self.request.likely_tokens, self.teacher.price
        cost = price.of(read, self.likely_tokens) if price else 0.0
        return {"requests": 1, "teacher_tokens": read + self.likely_tokens, "cost": cost}

    def with_words(self, words: str) -> Example:
        example = self.write(words)
        example.id, example.dataset, example.entities = self.id, self.dataset, self.entities
        example.meta |= {"teacher": self.teacher.name, "model": self.teacher.model}
        return example


@dataclass
class Outcome:
    teacher: Teacher
    tries: list[tuple[Reply, Verdict]] = field(default_factory=list)
    example: Example | None = None  # None where every reply was rejected

    @property
    def reason(self) -> str:
        """Under which a dropped example is counted."""
        return f"teacher {self.teacher.name}: {self.tries[-1][1].fault}"

    def work(self) -> TeacherWork:
        price, works = self.teacher.price, []
        for reply, verdict in self.tries:
            read, written = reply.prompt_tokens or 0, reply.completion_tokens or 0
            works.append(
                TeacherWork(
                    replies=1,
                    accepted=int(verdict.fault is None),
                    unchecked=int(verdict.fault is None and not verdict.claims),
                    rejected={verdict.fault: 1} if verdict.fault else {},
                    prompt_tokens=read,
                    completion_tokens=written,
                    cost=reply.cost if reply.cost is not None else price.of(read, written) if price else 0.0,
                )
            )
        return works[0] if len(works) == 1 else TeacherWork.sum(works)


def complete(draft: Draft, client: Client) -> Outcome:
    """Every attempt sends the same words. Naming the fault would tie the cache to the verifier's version."""
    outcome = Outcome(draft.teacher)
    for attempt in range(1, draft.attempts + 1):
        reply = client.ask(draft.request, attempt)
        words = tidy(reply.text)
        verdict = verify(words, draft.evidence) if reply.ending == "complete" else Verdict(reply.ending)
        if verdict.fault is None and verdict.claims < draft.least_claims:
            verdict = Verdict("too few checked claims", verdict.claims)
        outcome.tries.append((reply, verdict))
        if verdict.fault is None:
            outcome.example = draft.with_words(words)
            outcome.example.meta |= {"attempt": attempt, "claims_checked": verdict.claims}
        if verdict.fault in (None, "prompt too long"):
            break
    return outcome
