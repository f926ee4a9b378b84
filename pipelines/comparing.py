"""The stages that compare a recipe's datasets, so that none trains on another's validation or test data."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from tsllm.pipelines.fingerprints import fingerprint, source_fingerprint
from tsllm.pipelines.leakage.copies import ANCHOR, LEAK, Anchors, Dataset, anchors_of
from tsllm.pipelines.leakage.exclusions import COPIED_CASE, Exclusions, Place
from tsllm.pipelines.packing import Rows, pack, unpack
from tsllm.pipelines.readings import Reading
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.runner import Job
from tsllm.pipelines.stages import Stages
from tsllm.pipelines.workspace import Workspace

MOST_ANCHORS = 1 << 23  # in a worker's memory, about 550 MB; with more, the data is read once for each such number
MOST_CASES = 200_000  # a dataset with more gets no anchors: all of MONSTER would have the data read hundreds of times


class Turn(NamedTuple):
    """A share of the anchors."""

    datasets: str  # the key of their list
    number: int
    of: int


class _Reader(NamedTuple):
    """A part that reads a chunk, and the chunk's number there."""

    exclusions: Exclusions
    chunk: int


def remove_copies(
    parts: Sequence[Part], readings: Sequence[list[Reading]], exclusions: Sequence[Exclusions], stages: Stages
) -> None:
    """Adds to the `exclusions`. What they hold already takes no part, and so pushes nothing out."""
    datasets, marks, readers = _distinct(parts, readings, exclusions)
    if len({dataset.origin for dataset in datasets}) < 2:
        return
    stages.run("Marking", "marks", [marks])
    turns = -(-sum(result["count"] for result in stages.results("marks", marks)) // MOST_ANCHORS)
    listed = stages.store("marks", fingerprint(datasets), json.dumps(datasets).encode())
    jobs = [
        Job(find_leaks, job.part, fingerprint(turn, chunk), (job.subject[0], job.key, chunk, turn))
        for turn in (Turn(listed, number, turns) for number in range(turns))
        for chunk, job in enumerate(marks)
    ]
    stages.run("Matching", "counts", [jobs])
    found = [unpack(result, LEAK) for result in stages.results("counts", jobs)]
    for leak in np.unique(np.concatenate([np.empty(0, LEAK), *found])):  # sorted, as `yield_steps` needs
        chunk, record, is_case, start, stop, their_chunk, *series = leak.tolist()
        owner = readers[their_chunk][0]
        winner = Place(owner.chunk, *series)
        for reader in readers[chunk]:
            if is_case:
                reader.exclusions.yield_to(Place(reader.chunk, record), COPIED_CASE, owner.exclusions, winner)
            else:
                reader.exclusions.yield_steps(Place(reader.chunk, record), start, stop, owner.exclusions, winner)


def _distinct(
    parts: Sequence[Part], readings: Sequence[list[Reading]], exclusions: Sequence[Exclusions]
) -> tuple[list[Dataset], list[Job], list[list[_Reader]]]:
    """The datasets, once however many parts read them; and for each of their chunks, its job and its readers."""
    named: dict[tuple[int, str], list[int]] = defaultdict(list)
    for number, (part, own) in enumerate(zip(parts, exclusions, strict=True)):
        if part.source_kind != "synthetic":  # each of its series is a draw of its own
            for chunk in own.chunks_with_series:
                named[number, readings[number][chunk].chunk.dataset].append(chunk)
    if len(named) < 2:
        return [], [], []
    left = [own.apply(whole) for own, whole in zip(exclusions, readings, strict=True)]
    origins: dict[frozenset[str], int] = {}
    firsts: dict[Dataset, int] = {}
    marks: list[Job] = []
    readers: list[list[_Reader]] = []
    for (number, _), chunks in named.items():
        part, kept = parts[number], [left[number][chunk] for chunk in chunks]
        files = frozenset(map(part.source.origin, {one.chunk.file: one.chunk for one in kept}.values()))
        source = source_fingerprint(part)
        anchored = bool(np.diff(exclusions[number].cases.ends, prepend=0)[chunks].sum() <= MOST_CASES)
        jobs = [Job(mark_anchors, part.name, fingerprint(anchored, source, r.content), (r, anchored)) for r in kept]
        dataset = Dataset(origins.setdefault(files, len(origins)), tuple(job.key for job in jobs))
        if dataset not in firsts:
            firsts[dataset] = len(marks)
            marks += jobs
            readers += [[] for _ in jobs]
        for place, chunk in enumerate(chunks, firsts[dataset]):
            readers[place].append(_Reader(exclusions[number], chunk))
    return list(firsts), marks, readers


def mark_anchors(part: Part, workspace: Workspace, key: str, subject: tuple[Reading, bool]) -> None:
    reading, anchored = subject
    anchors = anchors_of(reading.members(part.source) if anchored else ())
    workspace.put("marks", key, {"count": len(anchors), "anchors": pack(anchors, ANCHOR)})


def find_leaks(part: Part, workspace: Workspace, key: str, subject: tuple[Reading, str, int, Turn]) -> None:
    reading, marks, chunk, turn = subject
    leaks = _anchors(workspace, turn).leaks(chunk, reading.members(part.source), _load(workspace, marks))
    workspace.put("counts", key, pack(leaks, LEAK))


def _load(workspace: Workspace, marks: str) -> Rows:
    return unpack(workspace.get("marks", marks)["anchors"], ANCHOR)


@lru_cache(maxsize=1)
def _anchors(workspace: Workspace, turn: Turn) -> Anchors:
    _anchors.cache_clear()  # the last turn's would otherwise stay in memory while these are loaded
    datasets = [Dataset(*one) for one in workspace.get("marks", turn.datasets)]
    return Anchors(datasets, partial(_load, workspace), turn.number, turn.of)
