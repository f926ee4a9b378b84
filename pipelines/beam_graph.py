"""A stage of a local build on Beam's in-memory runner, whose DoFn hands each job to a pool of processes."""

import uuid
from collections.abc import Callable, Sequence

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

# Named, because Beam's default runner tries to download a program and differs between machines.
_LOCAL = ["--runner=FnApiRunner", "--direct_running_mode=in_memory"]
# A DoFn is pickled even in memory, and a pool cannot be.
_stages: dict[str, tuple[Callable[[int], None], Callable[[], None]]] = {}


class RunLocally(beam.DoFn):  # type: ignore[misc]
    def __init__(self, stage: str) -> None:
        self._stage = stage

    def process(self, number):  # type: ignore[no-untyped-def]  # Beam would take an annotation for a coder
        submit, _ = _stages[self._stage]
        submit(number)

    def finish_bundle(self):  # type: ignore[no-untyped-def]
        _, finish = _stages[self._stage]
        finish()


def run_locally(
    title: str, jobs: int, submit: Callable[[int], None], finish: Callable[[], None], options: Sequence[str]
) -> None:
    """The elements are the jobs' numbers, so that no job is copied on its way through the graph."""
    stage = uuid.uuid4().hex
    _stages[stage] = submit, finish
    try:
        with beam.Pipeline(options=PipelineOptions([*_LOCAL, *options])) as pipeline:
            pipeline | beam.Create(range(jobs), reshuffle=False) | title >> beam.ParDo(RunLocally(stage))
    finally:
        del _stages[stage]
