"""Keeps `backtest` from scoring a checkpoint on steps that it was trained on."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tsllm.model.forecasters import Forecaster
from tsllm.model.forecasting import Case
from tsllm.model.times import time_at
from tsllm.model.trained_steps import TrainedSteps, read_records
from tsllm.schemas.checkpoint import TrainedCorpus
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Record

log = logging.getLogger("tsllm")


@dataclass(eq=False)
class _Target:
    record: Record
    name: str
    values: Floats
    origin: int  # of its earliest window


def require_unseen(forecaster: Forecaster, cases: Sequence[Case]) -> None:
    """Refuses backtest windows that reach into a checkpoint's training data.

    A checkpoint is not fitted anew at each origin, so it may have memorised a window or what follows it.

    Its record of trained steps recognises copies by content. Any other series is judged by its table's name and dates,
    because a rounded or transformed copy cannot be told from unrelated values.
    """
    if forecaster.history is None:
        return
    corpora: dict[str, TrainedCorpus] = {}
    datasets: dict[str, set[str]] = defaultdict(set)
    for stage in forecaster.history.stages:
        corpora[stage.corpus.sha256] = stage.corpus
        datasets[stage.corpus.sha256].update(stage.corpus.datasets)
    targets, records = _targets(cases), read_records(forecaster.history.trained_steps)
    for sha256, corpus in corpora.items():
        steps = records.get(sha256)
        copies = _check_content(forecaster.name, targets, steps, datasets[sha256]) if steps else set()
        decided = {one for one in copies if steps and steps.covers(one.record.dataset)}
        named = [target for target in targets if _is_seen_by_name(target, corpus, datasets[sha256])]
        if refused := next((target for target in named if target not in decided), None):
            raise UserError(
                f"{forecaster.name} was trained on {refused.record.dataset!r}, and the windows reach into its "
                "training split. Lower --windows or --horizon, or give later data. If its recipe split by entity, "
                "give only the test series, with the same -o split_by=entity; if this is another table, rename it "
                "with -o name=..."
            )
    if any(sha256 not in records or records[sha256].is_cut_short[0] for sha256 in corpora):
        log.warning(
            f"{forecaster.name} has no complete record of its training data, so a renamed copy of that data may go "
            "unnoticed here."
        )


def _targets(cases: Sequence[Case]) -> list[_Target]:
    targets: dict[tuple[Record, str], _Target] = {}
    for record, history in sorted(cases, key=lambda case: len(case[1].values)):
        values = next(channel.values for channel in record.channels if channel.name == history.name)
        targets.setdefault((record, history.name), _Target(record, history.name, values, len(history.values)))
    return list(targets.values())


def _check_content(model: str, targets: Sequence[_Target], steps: TrainedSteps, datasets: set[str]) -> set[_Target]:
    """Returns the targets that continue a training series, with all their windows after its end."""
    ends = steps.ends_in([target.values for target in targets], datasets)
    if seen := [number for number, end in sorted(ends.items()) if end > targets[number].origin]:
        target, end = targets[seen[0]], ends[seen[0]]
        record = target.record
        reach = "to its end" if end >= len(target.values) else f"up to {_step(record, end - 1)}"
        others = f" The same holds for {len(seen) - 1:,} more series." if seen[1:] else ""
        raise UserError(
            f"{model} was trained on the values of {target.name!r} in {record.id} {reach}, so the windows reach "
            f"into its training split: the first begins at {_step(record, target.origin)}.{others} "
            "Lower --windows or --horizon, or give later data or other series."
        )
    return {targets[number] for number in ends}


def _is_seen_by_name(target: _Target, corpus: TrainedCorpus, datasets: set[str]) -> bool:
    record = target.record
    if record.dataset not in datasets:
        return False
    ends = [part.trained_until[record.dataset] for part in corpus.parts if record.dataset in part.trained_until]
    if record.cuts and ends:  # the table may have grown since, or been split otherwise
        return record.moment_at(target.origin) <= max(ends)
    return target.origin < record.training_steps


def _step(record: Record, step: int) -> str:
    return (time_at(record, step) or f"step {step:,}").removesuffix("T00:00:00")
