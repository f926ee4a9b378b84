"""What a stage shows while it runs: a progress bar and validation losses on stderr, and TensorBoard logs."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from torch.utils.tensorboard import SummaryWriter

from tsllm.schemas.checkpoint import Losses, TrainedStage

log = logging.getLogger(__name__)


class Monitor:
    """Shows a stage's progress and writes its logs. Without a folder it is silent, as on all ranks but the first."""

    def __init__(self, logs: Path | None, stage: TrainedStage, budget: int, progress: bool) -> None:
        self._stage, self._budget = stage, budget
        # A resumed run takes the place of whatever was logged after its checkpoint.
        self._board: Any = logs and SummaryWriter(logs / stage.name, purge_step=stage.steps + 1)
        columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        self._bar = Progress(
            *columns,
            TextColumn("{task.fields[note]}"),
            console=Console(stderr=True),
            redirect_stdout=False,
            refresh_per_second=2,
            disable=not (progress and logs),
        )
        self._row = self._bar.add_task(f"{stage.name:8}", total=budget, completed=stage.tokens, note="")

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if self._board:
            self._board.close()

    def step(self, losses: Mapping[str, float], rate: float, speed: float) -> None:
        self._write("train", {**losses, "learning_rate": rate, "tokens_per_second": speed})
        note = f"loss {losses['loss']:.3f}, {speed:,.0f} tokens/s"
        self._bar.update(self._row, completed=min(self._stage.tokens, self._budget), note=note)

    def validated(self, losses: Losses) -> None:
        for part, terms in losses.items():
            self._write(f"validation/{part}", terms)
        if self._board and losses:
            parts = ", ".join(f"{part} {terms['loss']:.3f}" for part, terms in losses.items())
            line = f"{self._stage.name}, validation loss at {self._stage.tokens:,} tokens: {parts}"
            if self._bar.disable:
                log.info(line)
            else:  # above the bar, not through it
                self._bar.console.print(line, markup=False, highlight=False, soft_wrap=True)

    def flush(self) -> None:
        if self._board:
            self._board.flush()

    def _write(self, group: str, figures: Mapping[str, float]) -> None:
        if self._board:
            for name, figure in figures.items():
                self._board.add_scalar(f"{group}/{name}", figure, self._stage.steps)
