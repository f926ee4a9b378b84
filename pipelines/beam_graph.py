"""The one file that knows Beam. Every stage of a build is the same graph: jobs, reshuffled, then run."""

import re
import uuid
from collections.abc import Mapping, Sequence

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from tsllm.pipelines.recipe import Part
from tsllm.pipelines.runner import Cores, Job
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.errors import UserError

# Named, because Beam's default runner tries to download a program and differs between machines.
_LOCAL = ["--runner=FnApiRunner", "--direct_running_mode=in_memory"]
_local_cores: dict[str, Cores] = {}  # a DoFn is pickled even in memory, and a pool cannot be


class RunJobs(beam.DoFn):  # type: ignore[misc]
    def __init__(self, parts: Mapping[str, Part], workspace: Workspace, cores: str | None) -> None:
        self._parts, self._workspace, self._cores = parts, workspace, cores

    def process(self, job):  # type: ignore[no-untyped-def]  # Beam would take an annotation for a coder
        if self._cores is None:
            job.run(self._parts[job.part], self._workspace)
        else:
            _cores_named(self._cores).submit(job, self._parts[job.part], self._workspace)

    def finish_bundle(self):  # type: ignore[no-untyped-def]
        if self._cores is not None:
            _cores_named(self._cores).finish()


def _cores_named(name: str) -> Cores:
    return _local_cores[name]


def run_on_beam(
    title: str,
    jobs: Sequence[Job],
    parts: Mapping[str, Part],
    workspace: Workspace,
    options: Sequence[str],
    cores: Cores | None,
) -> None:
    name = None
    if cores is not None:
        name, options = uuid.uuid4().hex, [*_LOCAL, *options]
        _local_cores[name] = cores
    try:
        with beam.Pipeline(options=PipelineOptions(list(options))) as pipeline:
            pipeline | beam.Create(jobs, reshuffle=True) | title >> beam.ParDo(RunJobs(parts, workspace, name))
    except Exception as error:
        # A runner hands back a worker's exception as text.
        if found := re.findall(r"UserError: (.*?)(?: \[while running .*)?$", f"{type(error).__name__}: {error}", re.M):
            raise UserError(found[-1]) from error
        if isinstance(error, ValueError) and cores is None:
            raise UserError(f"Beam: {str(error).strip():.300}") from error
        raise
    finally:
        _local_cores.pop(name or "", None)
