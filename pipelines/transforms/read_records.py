"""A source as a Beam transform."""

from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

import apache_beam as beam

from tsllm.pipelines.recipe import Part, load_recipe
from tsllm.schemas.record import Record
from tsllm.sources import Chunk, Source

Section = str | Mapping[str, Any]  # a source or a task, as a recipe gives it


def load_part(source: Section, task: Section, **recipe: Any) -> tuple[Part, dict[str, Any]]:
    """Loads a source and a task as the only part of a recipe. Returns the part and its entry for the manifest."""

    def plain(section: Section) -> Section:
        if isinstance(section, str):
            return section
        return {key: str(value) if isinstance(value, PathLike) else value for key, value in section.items()}

    loaded = load_recipe({"parts": [{"name": "pipeline", "source": plain(source), "task": plain(task)}], **recipe})
    return loaded.parts[0], loaded.public["parts"][0]


class ReadRecords(beam.PTransform):  # type: ignore[misc]
    """Reads the records of a source.

    `source` is a kind, or a kind with its options, as in a recipe. `seed` decides the series of a generated source.
    The files are listed when the transform is applied, and read by the workers.
    """

    def __init__(self, source: Section, seed: int = 0) -> None:
        super().__init__()
        self.part, self.shown = load_part(source, "raw", seed=seed)

    def expand(self, begin):  # type: ignore[no-untyped-def]  # Beam would take an annotation for a coder
        source = self.part.source
        return (
            begin
            | "List" >> beam.Create(list(enumerate(source.inputs())))
            | "Scan" >> beam.MapTuple(lambda number, whole: (0, (number, source.chunks_of(whole))))
            | beam.GroupByKey()
            | "Settle" >> beam.FlatMap(lambda scans: _settled(source, scans[1]))
            | beam.Reshuffle()
            | "Read" >> beam.FlatMap(lambda chunk: source.records_of(chunk)).with_output_types(Record)
        )


def _settled(source: Source, scans: list[tuple[int, list[Chunk]]]) -> Iterator[Chunk]:
    yield from source.settle([chunk for _, chunks in sorted(scans, key=lambda scan: scan[0]) for chunk in chunks])
