"""Beam's options as the user typed them, checked before anything is submitted."""

import argparse
import difflib
import io
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import grpc
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_job_api_pb2, beam_job_api_pb2_grpc
from apache_beam.runners import create_runner
from upath import UPath

from tsllm.pipelines.recipe import Recipe
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.storage import is_local, locate

_RUNNERS = ("DataflowRunner", "FlinkRunner", "SparkRunner", "PortableRunner", "PrismRunner", "FnApiRunner")
_IN_PROCESS = ("FnApiRunner", "SwitchingDirectRunner", "BundleBasedDirectRunner", "PrismRunner")
_START_THEIR_OWN_SERVER = ("FlinkRunner", "SparkRunner")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_DATAFLOW_NEEDS = {"project": "my-project", "region": "us-central1", "temp_location": "gs://my-bucket/tmp"}
_UNSUITABLE = ("streaming", "update", "template_location")
_SERVER_SECONDS = 20


@dataclass(frozen=True)
class RunnerOptions:
    """The runner and the other Beam options that the user gave."""

    runner: str | None  # its class; None for the local build
    values: dict[str, Any]

    @property
    def is_dataflow(self) -> bool:
        return self.runner == "DataflowRunner"

    @property
    def is_elsewhere(self) -> bool:
        """Whether the workers lack this machine's files, environment and packages."""
        values = self.values
        if self.is_dataflow:
            return True
        if self.runner == "DaskRunner":
            return not _is_loopback(values.get("address") or "localhost")
        if values["environment_type"] == "EXTERNAL":
            pools = [values["environment_config"], *(o.partition("=")[2] for o in values["environment_options"] or [])]
            return not all(map(_is_loopback, [values["job_endpoint"] or "", *filter(None, pools)]))
        if self.runner is None or self.runner in _IN_PROCESS:
            return bool(values["environment_type"] == "DOCKER")
        return bool(values["environment_type"] != "LOOPBACK")


def _is_loopback(address: str) -> bool:
    return urlsplit(address if "://" in address else f"//{address}").hostname in _LOOPBACK


def read_setting(flags: Sequence[str]) -> RunnerOptions:
    """Parses Beam's options and refuses unknown ones, of which Beam itself would only warn."""
    runner = _runner_class(_parse(flags)[0]["runner"])
    values, unknown = _parse(flags)  # a runner's module may add options
    offered = _offered_by(values["job_endpoint"]) if runner == "PortableRunner" else []
    known, takes_value = [f"--{name}" for name in (*values, *offered)], False
    for flag in unknown:
        name = flag.partition("=")[0]
        # Flink's and Spark's own options are known only once their server runs.
        may_be_theirs = runner in _START_THEIR_OWN_SERVER and not difflib.get_close_matches(name, known, cutoff=0.85)
        if not flag.startswith("--"):
            if not takes_value:
                raise UserError(f"Beam options: unexpected {flag!r}. Write each as --name=value.")
        elif name not in known and not may_be_theirs:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.75)
            hint = f"Did you mean {nearest[0]}?" if nearest else "Options of `tsllm build` go before the `--`."
            raise UserError(f"Beam has no option {name}. {hint}")
        takes_value = flag.startswith("--") and name == flag
    return RunnerOptions(runner, values)


def _parse(flags: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    parsers: list[argparse.ArgumentParser] = []
    PipelineOptions([]).get_all_options(add_extra_args_fn=parsers.append)
    with redirect_stderr(io.StringIO()) as said:
        try:
            values, unknown = parsers[0].parse_known_args(flags)
        except SystemExit:
            raise UserError(f"Beam options: {said.getvalue().rpartition('error: ')[2].strip()}.") from None
    return vars(values), unknown


def _runner_class(name: str | None) -> str | None:
    if name is None:
        return None
    try:
        if "dataflow" in name.lower():
            import_module("apache_beam.runners.dataflow.internal.apiclient")
        if name.lower() in ("dask", "daskrunner"):
            raise UserError("Name that runner in full: --runner=apache_beam.runners.dask.dask_runner.DaskRunner")
        return type(create_runner(name)).__name__
    except ImportError as error:
        remedy = 'pip install "tsllm[gcp]"' if "dataflow" in name.lower() else error
        raise UserError(f"--runner={name} is not installed: {remedy}.") from error
    except (ValueError, AttributeError) as error:
        raise UserError(f"Beam has no runner {name!r}. {suggest(name, _RUNNERS)}") from error


def _offered_by(endpoint: str | None) -> list[str]:
    if not endpoint:
        raise UserError("PortableRunner needs the address of a job server: --job_endpoint=HOST:PORT.")
    try:
        with grpc.insecure_channel(endpoint) as channel:
            request = beam_job_api_pb2.DescribePipelineOptionsRequest()
            answer = beam_job_api_pb2_grpc.JobServiceStub(channel).DescribePipelineOptions(request, _SERVER_SECONDS)
    except grpc.RpcError as error:
        raise UserError(f"No Beam job server answers at {endpoint}. Start it, or change --job_endpoint.") from error
    return [option.name for option in answer.options]


def check_setting(setting: RunnerOptions, recipe: Recipe, corpus: UPath, workers: int | None) -> None:
    """Refuses options, paths and teachers that would fail on the runner, before anything is submitted."""
    values = setting.values
    if setting.runner is None:
        if meant := [name for name in (*_DATAFLOW_NEEDS, "job_endpoint", "sdk_container_image") if values[name]]:
            raise UserError(f"--{meant[0]} has no effect on a local build. Name the runner too, as in --runner=NAME.")
        return
    if workers is not None:
        raise UserError("`--workers` counts local processes. With a runner, use its own, such as --max_num_workers.")
    if unsuitable := [name for name in _UNSUITABLE if values[name]]:
        raise UserError(f"--{unsuitable[0]} does not suit a build, which waits for each of several batch jobs.")
    if setting.is_dataflow:
        if missing := [f"--{name}={example}" for name, example in _DATAFLOW_NEEDS.items() if not values[name]]:
            raise UserError(f"Dataflow needs more options, such as: {' '.join(missing)}")
        if not values["temp_location"].startswith("gs://"):
            raise UserError(f"--temp_location={values['temp_location']} should be a folder in a bucket, gs://...")
    if setting.is_elsewhere:
        _require_reachable("--out", corpus, setting)
        # Templates and the tokenizer are read here, and travel with the job.
        sources = [(f"Part {part.name!r}", part.source) for part in recipe.parts]
        for where, source in [*sources, *((f"Holdout {held.source_kind}", held.source) for held in recipe.holdout)]:
            for key in source.path_options:
                if path := getattr(source, key, None):
                    _require_reachable(f"{where}: {key}", locate(path), setting)
        for part in recipe.parts:
            if problem := part.task.remote_problem():
                raise UserError(f"Part {part.name!r}: {problem}")


def _require_reachable(what: str, location: UPath, setting: RunnerOptions) -> None:
    if is_local(location) and (setting.is_dataflow or location.protocol != "file"):
        mounted = "" if setting.is_dataflow else ", or write file://PATH if every worker has it mounted"
        raise UserError(
            f"{what} is {location}, which {setting.runner}'s workers cannot reach.\n"
            f"Use a bucket (gs://, s3://){mounted}."
        )
