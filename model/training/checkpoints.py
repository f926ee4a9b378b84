"""A run's folder: the model at the top, those of earlier stages, and the one checkpoint to resume from."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError
from torch import Tensor

from tsllm.model.files import Model, replacing, weights_of, write_file, write_model
from tsllm.model.training.corpus import Snapshot
from tsllm.model.training.optimiser_files import load_optimiser, save_optimiser
from tsllm.model.training.ranks import Ranks
from tsllm.schemas.checkpoint import (
    HISTORY_NAME,
    MODEL_FILES,
    STAGES,
    TRAINED_STEPS_NAME,
    History,
    TrainedStage,
    require_checksums,
)
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import PathLike, is_local, locate

_STATE_NAME = "state.json"
_LOCK_NAME = "tsllm.lock"


class RunState(BaseModel):
    """What resuming needs beyond the model and the optimiser. It may hold paths, and is never published."""

    settings: dict[str, Any]  # those that no stage may change
    inherited: int  # how many stages of the history belong to the model that is fine-tuned
    taken: list[int] = []  # the stream's state, in a stage that is under way
    sha256: dict[str, str] = {}  # of the optimiser's files


class Checkpoint(NamedTuple):
    """A saved state of a run: its folder, what resuming needs, and what it was trained on."""

    path: Path
    state: RunState
    history: History


class RunFolder:
    """The output folder of a run. Every rank reads it, and the main rank writes all but the optimiser's files."""

    def __init__(self, out: PathLike, ranks: Ranks) -> None:
        if not is_local(location := locate(out)):
            raise UserError(f"{out}: a run is written to a local folder, which may be a mounted bucket.")
        self.path, self.ranks = Path(location.path), ranks
        self.logs, self._checkpoints = self.path / "logs", self.path / "checkpoints"
        self.snapshot = Snapshot(self._checkpoints / "corpus")
        self._scratch = self._checkpoints / "writing"

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Refuses a folder that holds anything but a run, or in which another process trains."""
        if not self.ranks.is_main:
            yield
            return
        lock = FileLock(self._checkpoints / f".{_LOCK_NAME}", timeout=0)
        with file_errors(f"write to {self.path}"):
            held, marked = set(self.path.glob("[!.]*")), (self._checkpoints / _LOCK_NAME).exists()
            if held and not (marked and (self.latest() or held <= {self._checkpoints})):
                raise UserError(
                    f"{self.path} is not empty, and holds no run to resume. Choose a new folder for --out; "
                    "to go on from a model, name it with --from."
                )
            self._checkpoints.mkdir(parents=True, exist_ok=True)
            (self._checkpoints / _LOCK_NAME).touch()
            try:
                lock.acquire()
            except Timeout as error:
                raise UserError(f"another process is training in {self.path}.") from error
        try:
            yield
        finally:
            lock.release()

    def latest(self) -> Path | None:
        return max(self._checkpoints.glob("[0-9]" * 6), default=None)

    def read(self) -> Checkpoint:
        """The latest checkpoint."""
        if (checkpoint := self.latest()) is None:
            raise UserError(f"{self.path} has no checkpoint. Every machine of a run has to see the same folder.")
        path = checkpoint / _STATE_NAME
        try:
            with file_errors(f"read {path}"):
                state = RunState.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise UserError(f"{path} is damaged. Train into a new folder, with --from {self.path}.") from error
        return Checkpoint(checkpoint, state, History.read(locate(checkpoint)))

    def trained_stages(self) -> list[TrainedStage]:
        """The run's own stages that have taken a step."""
        if self.latest() is None or not (self._checkpoints / _LOCK_NAME).exists():
            return []
        _, state, history = self.read()
        return [stage for stage in history.stages[state.inherited :] if stage.steps]

    def start(self, model: Model, state: RunState) -> None:
        """Writes the first checkpoint, on the main rank alone."""
        self._write_model(model, weights_of(model))
        self._commit(state)

    def save(self, model: Model, state: RunState, optimiser: Mapping[str, Tensor]) -> None:
        """Every rank calls this. The earlier checkpoint goes only when the new one is whole."""
        weights = self.ranks.gather(weights_of(model))
        if self.ranks.is_main:
            self._write_model(model, weights)
        del weights
        self.ranks.barrier()
        state.sha256 = save_optimiser(self._scratch, optimiser, self.ranks) if optimiser else {}
        if self.ranks.is_main:
            self._commit(state)
        self.ranks.barrier()

    def restore(self, optimiser: Mapping[str, Tensor]) -> None:
        """Fills the tensors of an optimiser's state from the latest checkpoint. Every rank calls this."""
        checkpoint, state, _ = self.read()
        own_share = dict(sorted(state.sha256.items())[self.ranks.rank :: self.ranks.count])
        require_checksums(locate(checkpoint), own_share, f"Train into a new folder, with --from {self.path}.")
        self.ranks.barrier()
        load_optimiser(checkpoint, optimiser)

    def _write_model(self, model: Model, weights: Mapping[str, Tensor]) -> None:
        for name, tensor in weights.items():
            if not tensor.isfinite().all():
                raise UserError(f"training diverged: {name} is not finite, and was not saved. Lower learning_rate.")
        shutil.rmtree(self._scratch, ignore_errors=True)
        write_model(self._scratch, model, weights)

    def _commit(self, state: RunState) -> None:
        earlier = self.latest()
        write_file(self._scratch / _STATE_NAME, state.model_dump_json().encode())
        with file_errors(f"write to {self._checkpoints}"):
            self._scratch.rename(self._checkpoints / f"{int(earlier.name) + 1 if earlier else 0:06}")
        self.tidy()

    def tidy(self) -> None:
        """Shows the latest model at the top, once it has learnt something, and removes older checkpoints."""
        *older, latest = sorted(self._checkpoints.glob("[0-9]" * 6))
        if (trained := self.trained_stages()) and (older or not (self.path / HISTORY_NAME).exists()):
            _link_model(latest, self.path)
            # Or a later stage that goes wrong would take this one's work with it.
            if trained[-1].finished and trained[-1].name != STAGES[-1]:
                _link_model(latest, self.path / "stages" / trained[-1].name)
        for folder in older:
            shutil.rmtree(folder, ignore_errors=True)


def _link_model(checkpoint: Path, folder: Path) -> None:
    for name in (TRAINED_STEPS_NAME, *MODEL_FILES):
        if not (checkpoint / name).exists():
            continue
        with replacing(folder / name) as scratch:
            try:
                os.link(checkpoint / name, scratch)
            except OSError:
                shutil.copyfile(checkpoint / name, scratch)
