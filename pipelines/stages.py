"""Runs the stages of planning, and skips the jobs whose results the workspace already has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tsllm.pipelines import survey
from tsllm.pipelines.fingerprints import fingerprint, source_fingerprint
from tsllm.pipelines.readings import Reading, stamp_of
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.runner import Job, Runner
from tsllm.pipelines.workspace import Shelf, Workspace
from tsllm.sources import Chunk

_SHELVES: tuple[Shelf, ...] = ("scans", "marks", "counts", "shots", "studies", "pilots", "tokenizers")


class Stages:
    def __init__(self, workspace: Workspace, runner: Runner) -> None:
        self._workspace, self._runner = workspace, runner
        self._used: dict[Shelf, set[str]] = defaultdict(set)

    def run(self, title: str, shelf: Shelf, jobs: Sequence[Sequence[Job]]) -> None:
        by_key = {job.key: job for own in jobs for job in own}
        self._used[shelf] |= by_key.keys()
        cached = self._workspace.keys(shelf) if by_key else set()
        self._runner.run(title, shelf, [job for key, job in by_key.items() if key not in cached])

    def results(self, shelf: Shelf, jobs: Sequence[Job]) -> Iterator[Any]:
        return self._workspace.get_many(shelf, [job.key for job in jobs])

    def store(self, shelf: Shelf, key: str, data: bytes) -> str:
        """For the workers. The key must follow from the data."""
        self._used[shelf].add(key)
        if not (self._workspace.shelf(shelf) / key).exists():
            self._workspace.put_bytes(shelf, key, data)
        return key

    def keep(self, shelf: Shelf, key: str) -> str:
        """For a result that the driver stores later."""
        self._used[shelf].add(key)
        return key

    def prune(self) -> None:
        """Remove the results that this plan did not use."""
        for shelf in _SHELVES:
            self._workspace.keep_only(shelf, self._used[shelf])

    def scan(self, parts: Sequence[Part], inputs: Sequence[list[Chunk]]) -> list[list[Reading]]:
        """From the files of each part to its chunks."""
        jobs = [_scan_jobs(part, wholes) for part, wholes in zip(parts, inputs, strict=True)]
        self.run("Scanning", "scans", jobs)
        return [self._settle(part, own) for part, own in zip(parts, jobs, strict=True)]

    def _settle(self, part: Part, jobs: list[Job]) -> list[Reading]:
        chunks: list[Chunk] = []
        files: dict[str | None, Reading] = {}
        for job, scanned in zip(jobs, self.results("scans", jobs), strict=True):
            chunks += [Chunk(**chunk) for chunk in scanned["chunks"]]
            files[job.subject.chunk.file] = replace(job.subject, digest=scanned["digest"])
        return [replace(files[chunk.file], chunk=chunk) for chunk in part.source.settle(chunks)]


def _scan_jobs(part: Part, wholes: list[Chunk]) -> list[Job]:
    source = source_fingerprint(part)
    readings = [Reading(whole, stamp_of(part.source, whole)) for whole in wholes]
    return [Job(survey.scan, part.name, fingerprint(source, vars(r.chunk), r.stamp), r) for r in readings]
