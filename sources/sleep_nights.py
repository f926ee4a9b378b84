"""Turns a wrist recording's annotated onsets and wake-ups into labelled segments."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from upath import UPath

from tsllm.schemas.record import SLEEP, UNLABELLED, Segment
from tsllm.sources.published_tables import PublishedTable

_HOUR = 720  # steps
_SURELY_AWAKE = 4 * _HOUR  # on either side of an annotated night
_LONGEST_DAY = 24 * _HOUR


class Night(NamedTuple):
    """A night with the steps of its onset and its wake-up."""

    number: int
    onset: int
    wakeup: int


class Nights(NamedTuple):
    """A participant's usable nights, and the number of the others."""

    annotated: list[Night]
    unusable: int  # without an onset or a wake-up, or with two


def read_nights(file: UPath) -> dict[str, Nights]:
    """Reads train_events.csv into the nights of each series."""
    table = PublishedTable(file, ("series_id", "night", "event", "step"))
    events, steps = [event.lower() for event in table.texts("event")], table.numbers("step")
    table.refuse("event", ~np.isin(events, ("onset", "wakeup")), "is neither onset nor wakeup.")
    table.refuse("step", (steps < 0) | (steps >= 2**53) | (steps > np.floor(steps)), "is not the number of a step.")
    found: dict[str, dict[int, dict[str, set[int]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(set)))
    rows = zip(table.texts("series_id"), table.integers("night").tolist(), events, steps.tolist(), strict=True)
    for series, night, event, step in rows:
        found[series][night][event].update([] if np.isnan(step) else [int(step)])

    nights = {}
    for series, own in found.items():
        annotated: list[Night] = []
        for number, times in sorted(own.items()):
            if len(times["onset"]) == len(times["wakeup"]) == 1:
                night = Night(number, *times["onset"], *times["wakeup"])
                if (annotated[-1].wakeup if annotated else -1) < night.onset < night.wakeup:
                    annotated.append(night)
        nights[series] = Nights(annotated, len(own) - len(annotated))
    return nights


def segments_of(nights: list[Night], first: int, length: int) -> tuple[Segment, ...]:
    """Returns the sleep and the unlabelled segments of `length` steps from `first` on.

    A night without annotation is unlabelled and not awake, because the watch may have been off.
    """
    end = first + length
    if not nights:
        return (Segment(0, length, UNLABELLED),)
    segments = [Segment(night.onset, night.wakeup, SLEEP) for night in nights]
    if nights[0].number > 1 or nights[0].onset > _LONGEST_DAY:
        segments.append(Segment(first, nights[0].onset - _SURELY_AWAKE, UNLABELLED))
    for before, after in pairwise(nights):
        if after.number > before.number + 1 or after.onset - before.wakeup > _LONGEST_DAY:
            segments.append(Segment(before.wakeup + _SURELY_AWAKE, after.onset - _SURELY_AWAKE, UNLABELLED))
    segments.append(Segment(nights[-1].wakeup + _SURELY_AWAKE, end, UNLABELLED))
    shifted = [Segment(max(start, first) - first, min(stop, end) - first, label) for start, stop, label in segments]
    return tuple(sorted(segment for segment in shifted if segment.start < segment.stop))
