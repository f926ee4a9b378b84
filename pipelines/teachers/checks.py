"""Decides whether a teacher's reply may enter the corpus."""

from dataclasses import dataclass

from tsllm.pipelines.teachers.verifier import Evidence as Evidence
from tsllm.pipelines.teachers.verifier import tidy, verify


@dataclass(frozen=True)
class Verdict:
    """`fault` is the reason under which a rejection is counted, and `problems` are what a repair must correct."""

    fault: str | None = None
    problems: tuple[str, ...] = ()
    text: str = ""  # the accepted answer
    checked: int = 0
    unverifiable: int = 0

    @property
    def words(self) -> str:
        return " ".join(self.problems)


def check_reply(reply: str, evidence: Evidence) -> Verdict:
    verdict = verify(text := tidy(reply), evidence)
    return Verdict(verdict.fault, (verdict.words,) if verdict.words else (), text, verdict.claims)
