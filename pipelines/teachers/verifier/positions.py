"""Claims about when something happens."""

import re
from collections.abc import Iterator

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.cues import Cue, cues_of
from tsllm.pipelines.teachers.verifier.evidence import Track
from tsllm.pipelines.teachers.verifier.moments import Moment
from tsllm.pipelines.teachers.verifier.reading import Clause

_PLACED = re.compile(
    r"(?:\b(?:occur\w*|comes?|came|is|was|are|falls?|lies?|sits?|reached|recorded|happens?|happened|found|seen|appears?|"
    r"observed|located|peak(?:s|ed)|arrives?)(?: \w+ly| right| just| somewhere)?(?: (?:in|at|on|near|during|towards?))?|"
    r"\b(?:at|near|towards?)) $"
)
_AWAY = re.compile(r"\b(?:to|by|from|than|of|over|across|throughout|through|for|compared with) $")


def position_claims(clause: Clause) -> Iterator[Claim]:
    cues = cues_of(clause)
    for cue in cues:
        if cue.name not in ("max", "min", "peak", "trough", "spike", "shift"):
            continue
        if clause.supposes(cue.start) or clause.negates(cue.start):
            continue
        if (moment := _moment_of(cue, clause, cue is cues[0])) is not None:
            yield clause.claim(
                "position", any(_happens(cue, moment, track, clause) for track in clause.subjects(cue.end))
            )


def _moment_of(cue: Cue, clause: Clause, is_first: bool) -> Moment | None:
    """A time that places the event, as against one that says where to look for it."""
    text = clause.text
    for at, moment in clause.times:
        if moment.kind == "unknown" or _AWAY.search(text[:at]):
            continue
        if cue.end <= at < cue.reach and not re.search(
            r"\bto\b(?! #)|\bto #\d+.*@", text[cue.end : at] + "@" * ("from" in text[: cue.start])
        ):
            if moment.kind == "point" and (
                moment.exact.sum() <= 1 or cue.figure is None or text.find(f"#{cue.figure}") < at
            ):
                return moment
            if _PLACED.search(text[:at]):
                return moment
        elif at < cue.start and is_first and len(clause.times) == 1 and moment.kind == "point":
            if moment.exact.sum() <= 1 or re.search(r"\b(?:its|overall|all-time|record)\b", text[at : cue.end]):
                return moment
    return None


def _happens(cue: Cue, moment: Moment, track: Track, clause: Clause) -> bool:
    steps = moment.steps[: track.length] & track.present
    if not steps.any():
        return False
    if cue.name == "shift":
        told = [shift["at"] for shift in track.facts.get("level_shifts", ())] + [track.facts.get("turn", {}).get("at")]
        size, near = np.abs(track.shifts), np.convolve(steps, np.ones(5), "same") > 0
        return bool(any(at is not None and near[at] for at in told) or size[near].max() >= 0.5 * size.max())
    if cue.name == "spike":
        told = [spike["at"] for spike in track.facts.get("spikes", ())]
        is_extreme = (
            np.abs(track.values[steps] - np.median(track.seen)).max()
            >= 0.8 * np.abs(track.seen - np.median(track.seen)).max()
        )
        is_odd = track.oddness[steps].max() >= min(2.5, 0.7 * track.oddness.max())
        is_crest = track.oddness.max() < 5 and (steps & (track.crests(1) | track.crests(-1))).any()
        return bool(steps[told].any() or is_extreme or is_odd or is_crest)
    sign = -1 if cue.name in ("min", "trough") else 1
    best, overall = (sign * track.values[steps]).max(), (sign * track.seen).max()
    is_scoped = any(
        m.kind != "point" and m is not moment for m in [*clause.earlier_times, *(m for _, m in clause.times)]
    )
    if cue.qualified or is_scoped:
        wider = np.convolve(steps, np.ones(7), "same") > 0
        return bool(best >= np.quantile(sign * track.filled[wider], 0.7))
    if cue.name in ("peak", "trough"):
        turn = track.facts.get("turn", {}).get("at")
        return bool((steps & track.crests(sign)).any() or (turn is not None and steps[turn]))
    # "Highest in July" is true of a yearly cycle, whichever July holds the record.
    return bool(best >= overall - (0.005 if cue.figure is not None or moment.exact.sum() == 1 else 0.03) * track.range)
