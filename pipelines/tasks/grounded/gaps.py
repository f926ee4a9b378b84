"""Missing values. A gap is a run of them."""

import numpy as np

from tsllm.pipelines.tasks.grounded.family import Finding, Topic, amount
from tsllm.pipelines.tasks.grounded.window import Window, counted, in_words, runs
from tsllm.sources.synthetic.signals import Facts

TOPIC = Topic("gaps")
_MOST_LISTED = 4


def _gaps(w: Window) -> list[tuple[int, int]]:
    return runs(np.isnan(w.values)) if w.missing else []


def _steps(start: int, length: int) -> str:
    return f"at step {start}" if length == 1 else f"from step {start} to {start + length - 1}"


def _in_words(gaps: list[tuple[int, int]]) -> tuple[str, Facts]:
    if len(gaps) > _MOST_LISTED:
        longest = max(gaps, key=lambda gap: gap[1])
        why = f"Values are missing in {len(gaps)} places, none longer than the one {_steps(*longest)}."
        return why, {"gap_count": len(gaps), "longest_gap": longest}
    return f"Values are missing {in_words([_steps(*gap) for gap in gaps])}.", {"gaps": gaps}


@TOPIC.verdict(
    {
        "yes": ("Some values are missing", "Some of the values are missing."),
        "no": ("No value is missing", "The series is complete."),
    },
    subject="gaps_or_not",
    made=lambda facts: "yes" if "gaps" in facts else "no",
    shape=False,
)
def has_gaps(w: Window) -> Finding:
    if gaps := _gaps(w):
        return Finding("yes", *_in_words(gaps))
    return Finding("no", f"Each of the {w.n} steps has a value.", {"gaps": []})


@TOPIC.verdict(
    {
        "1": ("One gap", "The series has exactly one gap."),
        "2": ("Two gaps", "The series has exactly two gaps."),
        "3": ("Three gaps", "The series has exactly three gaps."),
        "4": ("Four gaps", "The series has exactly four gaps."),
    },
    subject="gaps",
    made=lambda facts: str(len(facts["gaps"])),
    shape=False,
    least=32,
)
def gap_count(w: Window) -> Finding | None:
    gaps = _gaps(w)
    return Finding(str(len(gaps)), *_in_words(gaps)) if 1 <= len(gaps) <= _MOST_LISTED else None


@TOPIC.number("The series lacks {answer} value{s}.", subject="gaps", shape=False)
def missing_count(w: Window) -> Finding | None:
    if not (gaps := _gaps(w)):
        return None
    why, facts = _in_words(gaps)
    why += f" That leaves {counted(len(w.seen), 'value')} in {w.n} steps."
    return amount(w.missing, w.missing // 10, why, facts)


@TOPIC.number("The longest gap lasts {answer} step{s}.", subject="gaps", shape=False)
def longest_gap(w: Window) -> Finding | None:
    if not (gaps := _gaps(w)):
        return None
    longest = max(length for _, length in gaps)
    return amount(longest, longest // 10, *_in_words(gaps))


@TOPIC.number("The first missing value is at step {answer}.", subject="gaps", shape=False)
def first_gap_position(w: Window) -> Finding | None:
    if not (gaps := _gaps(w)):
        return None
    why = f"The earliest gap is the one {_steps(*gaps[0])}."
    return amount(gaps[0][0], max(w.n // 100, 1), why, {"first_gap": gaps[0]})
