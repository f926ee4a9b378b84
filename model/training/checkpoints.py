"""A run's folder: the model at the top, those of earlier stages, and the one checkpoint to resume from."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError
from torch import Tensor

from tsllm.model.files import Model, replacing, weights_of, write_model, write_tensors
from tsllm.model.training.ranks import Ranks
from tsllm.schemas.checkpoint import HISTORY_NAME, MODEL_FILES, STAGES, TRAINED_STEPS_NAME, History, TrainedStage
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import PathLike, is_local, locate

OPTIMISER_NAME = "optimiser.safetensors"
_STATE_NAME = "state.json"
_LOCK_NAME = "tsllm.lock"


class RunState(BaseModel):
    """What resuming needs beyond the model and the optimiser. It may hold paths, and is never published."""

    settings: dict[str, Any]  # those that no stage may change
    inherited: int  # how many stages of the history belong to the model that is fine-tuned
    taken: list[int] = []  # the stream's state, in a stage that is under way


class RunFolder:
    def __init__(self, out: PathLike, ranks: Ranks) -> None:
        if not is_local(location := locate(out)):
            raise UserError(f"{out}: a run is written to a local folder, which may be a mounted bucket.")
        self.path, self._ranks = Path(location.path), ranks
        self.logs, self._shelf = self.path / "logs", self.path / "checkpoints"

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Refuses a folder that holds anything but a run, or in which another process trains."""
        if not self._ranks.leads:
            yield
            return
        lock = FileLock(self._shelf / f".{_LOCK_NAME}", timeout=0)
        with file_errors(f"write to {self.path}"):
            held, marked = set(self.path.glob("[!.]*")), (self._shelf / _LOCK_NAME).exists()
            if held and not (marked and (self.latest() or held <= {self._shelf})):
                raise UserError(
                    f"{self.path} is not empty, and holds no run to resume. Choose a new folder for --out; "
                    "to go on from a model, name it with --from."
                )
            self._shelf.mkdir(parents=True, exist_ok=True)
            (self._shelf / _LOCK_NAME).touch()
            try:
                lock.acquire()
            except Timeout as error:
                raise UserError(f"another process is training in {self.path}.") from error
        try:
            yield
        finally:
            lock.release()

    def latest(self) -> Path | None:
        return max(self._shelf.glob("[0-9]" * 6), default=None)

    def state(self, checkpoint: Path) -> RunState:
        path = checkpoint / _STATE_NAME
        try:
            with file_errors(f"read {path}"):
                return RunState.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise UserError(f"{path} is damaged. Train into a new folder, with --from {self.path}.") from error

    def learnt(self) -> list[TrainedStage]:
        """The run's own stages that have taken a step."""
        if (checkpoint := self.latest()) is None:
            return []
        own = History.read(locate(checkpoint)).stages[self.state(checkpoint).inherited :]
        return [stage for stage in own if stage.steps]

    def save(self, model: Model, state: RunState, moments: Mapping[str, Tensor]) -> None:
        """Every rank calls this. The earlier checkpoint goes only when the new one is whole."""
        weights, moments = self._ranks.gather(weights_of(model)), self._ranks.gather(moments)
        if self._ranks.leads:
            self.write(model, state, weights, moments)
        self._ranks.wait()

    def write(
        self, model: Model, state: RunState, weights: Mapping[str, Tensor], moments: Mapping[str, Tensor]
    ) -> None:
        for name, tensor in {**weights, **moments}.items():
            if not tensor.isfinite().all():
                raise UserError(f"training diverged: {name} is not finite, and was not saved. Lower learning_rate.")
        earlier, scratch = self.latest(), self._shelf / "writing"
        shutil.rmtree(scratch, ignore_errors=True)
        write_model(scratch, model, weights)
        if moments:
            write_tensors(scratch / OPTIMISER_NAME, moments)
        with replacing(scratch / _STATE_NAME) as path:
            path.write_text(state.model_dump_json(), encoding="utf-8")
        with file_errors(f"write to {self._shelf}"):
            scratch.rename(self._shelf / f"{int(earlier.name) + 1 if earlier else 0:06}")
        self.tidy()

    def tidy(self) -> None:
        """Shows the latest model at the top, once it has learnt something, and removes older checkpoints."""
        *older, latest = sorted(self._shelf.glob("[0-9]" * 6))
        if (learnt := self.learnt()) and (older or not (self.path / HISTORY_NAME).exists()):
            _link_model(latest, self.path)
            # Or a later stage that goes wrong would take this one's work with it.
            if learnt[-1].finished and learnt[-1].name != STAGES[-1]:
                _link_model(latest, self.path / "stages" / learnt[-1].name)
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
