"""Puts the windows that examples hold back together into stretches of the series that they were cut from."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tsllm.schemas.example import Example, Floats
from tsllm.schemas.manifest import Manifest, Part

_BATCH_POINTS = 1 << 21


class SeriesId(NamedTuple):
    """One channel of one record, in whichever parts of a corpus it appears."""

    source: str
    dataset: str
    record: str
    channel: str


class Stretch(NamedTuple):
    """Successive steps of a series, from `offset` on."""

    series: SeriesId
    offset: int
    values: Floats
    derived: str | None = None

    @property
    def stop(self) -> int:
        return self.offset + len(self.values)


def source_of(manifest: Manifest, part: Part) -> str:
    """A text that is the same for parts that read one source with the same options."""
    sources = {given.get("name"): given.get("source") for given in manifest.recipe.get("parts", ())}
    return json.dumps(sources.get(part.name) or part.name, sort_keys=True)


def windows_of(example: Example, source: str) -> list[Stretch]:
    """One for each of the example's series. One that names no record is a series of its own."""
    return [
        Stretch(
            SeriesId(source, example.dataset, one.record or f"{example.id} #{number}", one.name),
            one.offset,
            one.values,
            one.derived,
        )
        for number, one in enumerate(example.series)
    ]


def join(windows: Iterable[Stretch]) -> Iterator[list[Stretch]]:
    """Batches of stretches, none with a gap at either end. Windows of a batch that touch or overlap become one."""
    batch: dict[tuple[SeriesId, str | None], list[Stretch]] = defaultdict(list)
    points = 0
    for window in windows:
        batch[window.series, window.derived].append(window)
        points += len(window.values)
        if points >= _BATCH_POINTS:
            yield from _joined(batch.values())
            batch, points = defaultdict(list), 0
    yield from _joined(batch.values())


def _joined(groups: Iterable[list[Stretch]]) -> Iterator[list[Stretch]]:
    runs: list[list[Stretch]] = []
    for windows in groups:
        stop = None
        for window in sorted(windows, key=lambda window: window.offset):
            if stop is None or window.offset > stop:
                runs.append([])
            runs[-1].append(window)
            stop = max(stop or 0, window.stop)
    stretches = [stretch for stretch in map(_merged, runs) if stretch is not None]
    if stretches:
        yield stretches


def _merged(run: list[Stretch]) -> Stretch | None:
    first = run[0]
    if len(run) == 1 and len(first.values) and np.isfinite(first.values).all():
        return first
    values = np.full(max(window.stop for window in run) - first.offset, np.nan)
    for window in run:
        place = values[window.offset - first.offset : window.stop - first.offset]
        np.copyto(place, window.values, where=np.isfinite(window.values))
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        return None
    return first._replace(offset=first.offset + int(known[0]), values=values[known[0] : known[-1] + 1])
