"""A stage of a build as a job on the runner that the user named: load the jobs, reshuffle them, run them."""

import hashlib
import logging
import os
import pickle
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import apache_beam as beam
import cloudpickle
from apache_beam.options.pipeline_options import GoogleCloudOptions, PipelineOptions, SetupOptions

from tsllm.pipelines.fingerprints import code_checksum
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.remote.options import read_setting
from tsllm.pipelines.remote.shipping import pack_plugins, unpack_plugins, write_wheel
from tsllm.pipelines.runner import ONE_THREAD, Job
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.errors import UserError, file_errors

log = logging.getLogger("tsllm")

_BUNDLE_JOBS = 2000  # jobs go through the workspace, since the size of a graph is limited
_FROM_WORKER = re.compile(r"tsllm says «(.*?)»")


@contextmanager
def _for_the_driver() -> Iterator[None]:
    """A runner hands back a worker's exception as text, among its own."""
    try:
        yield
    except UserError as error:
        raise RuntimeError(f"tsllm says «{' '.join(str(error).split()).replace('»', '>>')}»") from error


class _OnWorker(beam.DoFn):  # type: ignore[misc]
    """Holds bytes only, so that the worker's code is checked before anything of the recipe is unpickled."""

    def __init__(self, content: object, plugins: bytes = b"") -> None:
        self._pickled, self._plugins, self._code = cloudpickle.dumps(content), plugins, code_checksum()

    def setup(self) -> None:
        for name, value in ONE_THREAD.items():
            os.environ.setdefault(name, value)
        with _for_the_driver():
            if (code := code_checksum()) != self._code:
                raise UserError(
                    f"The workers have other tsllm code ({code}) than this machine ({self._code}). "
                    "Install the same on both, or rebuild the workers' image."
                )
            unpack_plugins(self._plugins)
            try:
                self._content = pickle.loads(self._pickled)
            except ImportError as error:
                raise UserError(f"A worker cannot load the recipe: {error}. Install that on the workers.") from error


class LoadJobs(_OnWorker):
    def process(self, key):  # type: ignore[no-untyped-def]  # Beam would take an annotation for a coder
        workspace = self._content
        with _for_the_driver(), file_errors(f"read {workspace.corpus} from a worker"):
            bundle = (workspace.shelf("scratch") / key).read_bytes()
            if _name_of(bundle) != key:  # whoever can write to the bucket must not get to run code
                raise UserError(f"{workspace.shelf('scratch') / key} was altered during the build.")
        yield from pickle.loads(bundle)


class RunJobs(_OnWorker):
    def process(self, pickled):  # type: ignore[no-untyped-def]
        (parts, workspace), job = self._content, pickle.loads(pickled)
        with _for_the_driver():
            job.run(parts[job.part], workspace)


def _name_of(bundle: bytes) -> str:
    return f"jobs-{hashlib.sha256(bundle).hexdigest()}"


class Submitter:
    def __init__(self, flags: Sequence[str], parts: Mapping[str, Part], workspace: Workspace) -> None:
        self._flags, self._setting, self._parts, self._workspace = flags, read_setting(flags), parts, workspace

    def run(self, title: str, jobs: Sequence[Job]) -> None:
        keys = []
        try:
            for first in range(0, len(jobs), _BUNDLE_JOBS):
                bundle = pickle.dumps([pickle.dumps(job) for job in jobs[first : first + _BUNDLE_JOBS]])
                keys.append(_name_of(bundle))
                self._workspace.put_bytes("scratch", keys[-1], bundle)
            self.submit(title, keys)
        finally:
            for key in keys:
                with suppress(OSError):
                    (self._workspace.shelf("scratch") / key).unlink()

    def submit(self, title: str, bundles: Sequence[str]) -> Any:
        """Returns Beam's result when the job has ended. Ctrl-C cancels the job."""
        plugins = pack_plugins(type(one) for part in self._parts.values() for one in (part.source, part.task))
        load, run = LoadJobs(self._workspace), RunJobs((dict(self._parts), self._workspace), plugins)
        with tempfile.TemporaryDirectory() as folder, self._explaining():
            pipeline = beam.Pipeline(options=self._options(title, Path(folder)))
            jobs = pipeline | beam.Create(bundles) | "Load" >> beam.ParDo(load).with_output_types(bytes)
            jobs | beam.Reshuffle() | title >> beam.ParDo(run)
            result = pipeline.run()
            if self._setting.is_dataflow and not self._setting.values["dry_run"]:
                console = "https://console.cloud.google.com/dataflow/jobs/{region}/{job}?project={project}"
                log.info("%s: %s", title, console.format(job=result.job_id(), **self._setting.values))
            try:
                result.wait_until_finish()
            except KeyboardInterrupt:
                log.warning("Cancelling the job. What is finished is kept.")
                with suppress(NotImplementedError):
                    result.cancel()
                raise
        return result

    def _options(self, title: str, folder: Path) -> PipelineOptions:
        options, values = PipelineOptions(list(self._flags)), self._setting.values
        setup = options.view_as(SetupOptions)
        if setup.save_main_session is None:
            setup.save_main_session = False  # the globals of a user's script may hold keys
        if self._setting.is_elsewhere:
            # An image has its own versions of the dependencies, and its workers may be unable to download others.
            has_image = values["sdk_container_image"] or values["environment_config"]
            setup.extra_packages = [str(write_wheel(folder, pinned=not has_image)), *(setup.extra_packages or [])]
        stage = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
        name = values["job_name"] or f"tsllm-{hashlib.sha256(str(self._workspace.corpus).encode()).hexdigest()[:8]}"
        # Dataflow refuses a name that is in use, so the same stage of one corpus cannot be paid for twice at once.
        options.view_as(GoogleCloudOptions).job_name = f"{name}-{stage}"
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
