"""Runs a graph as a job on the runner that the user named."""

import hashlib
import logging
import os
import pickle
import re
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import apache_beam as beam
import cloudpickle
from apache_beam.options.pipeline_options import (
    DebugOptions,
    GoogleCloudOptions,
    PipelineOptions,
    SetupOptions,
    WorkerOptions,
)

from tsllm.pipelines.recipe import Part
from tsllm.pipelines.remote.logs import WORKER_SAYS
from tsllm.pipelines.remote.options import read_setting
from tsllm.pipelines.remote.shipping import ONE_THREAD, code_checksum, pack_plugins, unpack_plugins, write_wheel
from tsllm.pipelines.transforms.calls import Call, Message
from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import locate

log = logging.getLogger("tsllm")

_FROM_WORKER = re.compile(f"{WORKER_SAYS} «(.*?)»")
_THIS_PROCESS = uuid.uuid4().hex


@dataclass(frozen=True)
class OnWorkers:
    """Runs a step's calls on the runner's own workers.

    The recipe and the plug-ins travel through the workspace, since the size of a graph is limited. The graph has their
    checksum, so whoever can write to the bucket does not get to run code.
    """

    context: str  # its location
    sha256: str
    code: str
    launcher: str = _THIS_PROCESS
    gathers: bool = False

    def run(self, title: str, calls: Sequence[Call]) -> Iterator[Message]:
        try:
            with file_errors(f"use {self.context.partition('/.tsllm/')[0]} from a worker"):
                for call in calls:
                    yield from call.run(_load(self))
        except UserError as error:  # a runner hands back a worker's exception as text, among its own
            raise RuntimeError(f"{WORKER_SAYS} «{' '.join(str(error).split()).replace('»', '>>')}»") from error


@lru_cache(maxsize=1)
def _load(executor: OnWorkers) -> object:
    if executor.launcher != _THIS_PROCESS:  # some runners work inside the user's own process
        for name, value in ONE_THREAD.items():
            os.environ.setdefault(name, value)
    if (code := code_checksum()) != executor.code:
        raise UserError(
            f"The workers have other tsllm code ({code}) than this machine ({executor.code}). "
            "Install the same on both, or rebuild the workers' image."
        )
    data = locate(executor.context).read_bytes()
    if hashlib.sha256(data).hexdigest() != executor.sha256:
        raise UserError(f"{executor.context} was altered during the build.")
    plugins, context = pickle.loads(data)
    unpack_plugins(plugins)
    try:
        return pickle.loads(context)
    except ImportError as error:
        raise UserError(f"A worker cannot load the recipe: {error}. Install that on the workers.") from error


def pack_context(parts: Sequence[Part], context: object) -> bytes:
    """Pickles a build's context together with the code of its plug-ins."""
    kinds = [type(one) for part in parts for one in (part.source, part.task)]
    plugins = pack_plugins(kinds, [module for part in parts for module in part.task.plugins()])
    return pickle.dumps((plugins, cloudpickle.dumps(context)))


class Submitter:
    """Submits jobs with the user's options, and waits for them."""

    def __init__(self, flags: Sequence[str], parts: Sequence[Part], workspace: Workspace) -> None:
        self._flags, self._setting, self._parts, self._workspace = flags, read_setting(flags), parts, workspace

    def run(self, job: str, graph: Callable[[Any, Any], None], context: object, workers: int | None = None) -> Any:
        """Returns Beam's result when the job has ended. `workers` fixes the number of Dataflow's processes."""
        data, is_dry = pack_context(self._parts, context), self._setting.values["dry_run"]
        sha256 = hashlib.sha256(data).hexdigest()
        file = self._workspace.path("scratch", sha256)
        if not is_dry:
            self._workspace.write("scratch", sha256, data)
        try:
            with tempfile.TemporaryDirectory() as folder, self._explaining():
                pipeline = beam.Pipeline(options=self._options(job, Path(folder), workers))
                graph(pipeline, OnWorkers(str(file), sha256, code_checksum()))
                return self._wait(job, pipeline.run())
        finally:
            if not is_dry:
                with suppress(OSError):
                    file.unlink()

    def _wait(self, job: str, result: Any) -> Any:
        """Ctrl-C cancels the job."""
        if self._setting.is_dataflow and not self._setting.values["dry_run"]:
            console = "https://console.cloud.google.com/dataflow/jobs/{region}/{job}?project={project}"
            log.info("Job %r: %s", job, console.format(job=result.job_id(), **self._setting.values))
        try:
            result.wait_until_finish()
        except KeyboardInterrupt:
            log.warning("Cancelling the job. What is finished is kept.")
            with suppress(NotImplementedError):
                result.cancel()
            raise
        return result

    def _options(self, job: str, folder: Path, workers: int | None) -> PipelineOptions:
        options, values = PipelineOptions(list(self._flags)), self._setting.values
        setup = options.view_as(SetupOptions)
        if setup.save_main_session is None:
            setup.save_main_session = False  # the globals of a user's script may hold keys
        if self._setting.is_elsewhere:
            # An image has its own versions of the dependencies, and its workers may be unable to download others.
            has_image = values["sdk_container_image"] or values["environment_config"]
            setup.extra_packages = [str(write_wheel(folder, pinned=not has_image)), *(setup.extra_packages or [])]
        if workers and self._setting.is_dataflow:
            # Autoscaling adds no worker that only waits, and each process must know its share of the limits.
            machines = options.view_as(WorkerOptions)
            machines.num_workers = machines.max_num_workers = min(workers, machines.max_num_workers or workers)
            machines.autoscaling_algorithm = "NONE"
            options.view_as(DebugOptions).add_experiment("no_use_multiple_sdk_containers")
        name = values["job_name"] or f"tsllm-{hashlib.sha256(str(self._workspace.corpus).encode()).hexdigest()[:8]}"
        # Dataflow refuses a name that is in use, so the same job of one corpus cannot be paid for twice at once.
        options.view_as(GoogleCloudOptions).job_name = f"{name}-{job}"
        return options

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            text = str(error)
            # The last, since a traceback quotes the line that made the message first.
            if found := [said for said in _FROM_WORKER.findall(text) if not said.startswith("{")]:
                raise UserError(found[-1]) from error
            if "No module named 'tsllm" in text:
                raise UserError("The workers do not have tsllm. Install it there, or use its image.") from error
            lines = [line.strip() for line in text.splitlines() if line.strip()] or [type(error).__name__]
            if "Traceback" in text:  # a fault in a task or a source, for whoever wrote it
                raise
            raise UserError(f"{self._setting.runner}: {' '.join(lines):.400}") from error
