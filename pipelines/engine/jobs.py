"""The launcher's side of a build: it asks for each job that is needed, on this machine or on the named runner."""

import hashlib
import json
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn
from upath import UPath

from tsllm.pipelines.engine.context import Context, stamp_of
from tsllm.pipelines.engine.fingerprints import fingerprint, installed_code
from tsllm.pipelines.engine.kits import wordings_of
from tsllm.pipelines.engine.local import LocalRunner
from tsllm.pipelines.engine.planning import Plan
from tsllm.pipelines.engine.shortfalls import no_examples
from tsllm.pipelines.engine.teaching import ASK, teachers_of
from tsllm.pipelines.recipe import Recipe
from tsllm.pipelines.remote.logs import beam_logs
from tsllm.pipelines.teachers import worker_count
from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.errors import UserError, located
from tsllm.schemas.storage import is_local
from tsllm.sources import FileSource

Files = list[tuple[int, dict[str, Any], str | None]]  # an input's number, a chunk for the whole file, and its stamp


def names_runner(options: Sequence[str]) -> bool:
    """Returns whether Beam's options choose a runner, in place of the local one."""
    return any(option.partition("=")[0] == "--runner" for option in options)


def list_inputs(context: Context) -> Files:
    """Lists the files of every input, without reading them."""
    files: Files = []
    for number, own in enumerate(context.inputs):
        source = own.source
        with located(f"Part {own.parts[0].name!r}"):
            if isinstance(source, FileSource) and f"{context.workspace.corpus}/".startswith(f"{source.location}/"):
                raise UserError(f"the output folder lies inside its source, {source.path}. Give another `--out`.")
            wholes = source.inputs()
        if not wholes and not own.is_held_out:
            raise no_examples(own.parts[0], {})
        in_bucket = isinstance(source, FileSource) and not is_local(source.location)
        stamp_file = partial(stamp_of, source)
        with ThreadPoolExecutor(32) as threads:
            stamps = threads.map(stamp_file, wholes) if in_bucket else map(stamp_file, wholes)
            files += [(number, asdict(whole), stamp) for whole, stamp in zip(wholes, stamps, strict=True)]
    return files


def context_of(recipe: Recipe, corpus: UPath, tokenizer: bytes) -> Context:
    """Returns what the steps need to know to build a recipe into `corpus`."""
    return Context.of(recipe, Workspace(corpus), hashlib.sha256(tokenizer).hexdigest())


class Jobs:
    """Runs the jobs of one build. `results` keeps Beam's result of each, which has its counters."""

    def __init__(
        self, recipe: Recipe, context: Context, workers: int | None, options: Sequence[str], progress: bool
    ) -> None:
        self.context, self.results = context, dict[str, Any]()
        self._recipe, self._workers, self._options = recipe, workers, options
        columns = (
            "{task.description:<15}",
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
        )
        self._progress = Progress(*columns, console=Console(stderr=True), redirect_stdout=False, disable=not progress)
        self.plan_key = ""
        self._stack = ExitStack()
        self._local: LocalRunner | None = None

    def close(self) -> None:
        self._stack.close()

    def plan(self, files: Files, tokenizer: bytes) -> Plan:
        """The stored plan if nothing that it depends on has changed, and otherwise the result of the first job."""
        context, workspace = self.context, self.context.workspace
        workspace.put(context.tokenizer, tokenizer)
        self.plan_key = key = _plan_key(context, files)
        if (data := workspace.find(key, "plans")) is None:
            self.run("plan", {"files": files, "plan": key})
            if (data := workspace.find(key, "plans")) is None:
                raise self._unseen("its plan is")
        return Plan.model_validate(json.loads(data))

    def write(self, job: str, plan: Plan, units: Mapping[str, Sequence[str]]) -> None:
        """Runs a writing job. `units` has the keys of the units for each step of its graph."""
        if not (units := {title: keys for title, keys in units.items() if keys}):
            return
        written = {key for title, keys in units.items() if title != "Quote" for key in keys}
        with self._watching(written):
            self.run(job, {"groups": plan.groups, "units": units})
        if lacking := written - self.context.workspace.keys("units"):
            raise self._unseen(f"{len(lacking):,} of its {len(written):,} results are")

    def run(self, job: str, request: Mapping[str, Any], *, store: bool = True) -> None:
        """Runs one job and waits for it. Dataflow's dry run turns `store` off, so that nothing is written."""
        context = replace(self.context, request=self.context.store(request) if store else "")
        if not names_runner(self._options) and self._local is None:
            self._local = self._stack.enter_context(closing(LocalRunner(self._workers, self._options, self._progress)))
        with beam_logs(), self._progress:
            from tsllm.pipelines.engine.graphs import plan_graph, write_graph

            titles = list(request.get("units", ()))
            graph = partial(write_graph, titles=titles) if titles else partial(plan_graph, context=context)
            if self._local is not None:
                self.results[job] = self._local.run(job, graph, context)
            else:
                from tsllm.pipelines.remote.submission import Submitter

                workers = worker_count(teachers_of(self._recipe)) if ASK in titles else None
                context = replace(context, teacher_workers=workers or 1)
                submitter = Submitter(self._options, self._recipe.readers, context.workspace)
                self.results[job] = submitter.run(job, graph, context, workers)
        for row in self._progress.task_ids:
            self._progress.remove_task(row)

    def _unseen(self, what: str) -> UserError:
        corpus = self.context.workspace.corpus
        return UserError(f"The job ended, but {what} not in {corpus}. Check that the workers see that location.")

    @contextmanager
    def _watching(self, units: set[str]) -> Iterator[None]:
        """Shows the progress of remote workers, by their receipts."""
        if self._progress.disable or not units or not names_runner(self._options):
            yield
            return
        row, over = self._progress.add_task("Write", total=len(units)), threading.Event()

        def poll() -> None:
            pause = 1.0
            while not over.wait(pause):
                began, done = time.monotonic(), len(units & self.context.workspace.keys("units"))
                if row in self._progress.task_ids:
                    self._progress.update(row, completed=done)
                pause = max(1.0, 20 * (time.monotonic() - began))

        (watcher := threading.Thread(target=poll, daemon=True)).start()
        try:
            yield
        finally:
            over.set()
            watcher.join()


def _plan_key(context: Context, files: Files) -> str:
    inputs = [(own.fingerprint, own.is_held_out, [part.name for part in own.parts]) for own in context.inputs]
    parts = [
        (
            context.tasks[name],
            wordings_of(part),
            part.examples,
            part.tokens,
            part.fraction,
            part.balance.model_dump(),
            part.keep_duplicates,
        )
        for name, part in context.parts.items()
    ]
    return fingerprint(installed_code(), inputs, parts, files, context.tokenizer, context.shard_examples)
