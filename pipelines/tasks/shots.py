"""The training records that few-shot prompts draw on."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from tsllm.pipelines.tasks.base import Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.schemas.example import series_tokens
from tsllm.schemas.record import Channel, Record

POOL_SIZE = 32  # for each group

Pools = dict[str, list[dict[str, Any]]]


def takes_shots(task: Task) -> bool:
    """Tells whether the task builds few-shot prompts from training records."""
    return type(task).shot_group is not Task.shot_group


class ShotPool:
    """Keeps the records whose ids hash lowest, so that the pool is the same however the files were cut."""

    def __init__(self, task: Task, seed: int, max_tokens: int) -> None:
        self._task, self._seed, self._max_tokens = task, seed, max_tokens
        self._kept: dict[str, dict[str, Record]] = defaultdict(dict)

    def offer(self, record: Record) -> None:
        if record.split != "train" or (group := self._task.shot_group(record)) is None:
            return
        if 2 * sum(series_tokens(len(channel.values)) for channel in record.channels) > self._max_tokens:
            return  # it could not stand beside a case of its own size
        kept = self._kept[group]
        kept[Dice(f"{self._seed} {record.id}").name] = record
        if len(kept) > POOL_SIZE:
            del kept[max(kept)]

    def to_json(self) -> Pools:
        return {group: [_pack(rank, record) for rank, record in kept.items()] for group, kept in self._kept.items()}


def _pack(rank: str, record: Record) -> dict[str, Any]:
    channels = [[channel.name, channel.values.tolist(), channel.unit] for channel in record.channels]
    return {"rank": rank, "id": record.id, "entities": record.entities, "labels": record.labels, "channels": channels}


def merge_pools(pools: Iterable[Pools]) -> Pools:
    """Combines the pools of several chunks, keeping the lowest-ranked records of each group."""
    merged: Pools = defaultdict(list)
    for pool in pools:
        for group, shots in pool.items():
            merged[group] = sorted(merged[group] + shots, key=lambda shot: shot["rank"])[:POOL_SIZE]
    return dict(sorted(merged.items()))


def unpack_pools(pools: Pools, dataset: str) -> dict[str, list[Record]]:
    """Turns stored pools back into records, by group."""

    def unpack(shot: dict[str, Any]) -> Record:
        channels = [Channel(name, np.array(values), unit) for name, values, unit in shot["channels"]]
        entities, labels = tuple(shot["entities"]), tuple(shot["labels"])
        return Record(shot["id"], dataset, channels, split="train", entities=entities, labels=labels)

    return {group: [unpack(shot) for shot in shots] for group, shots in pools.items()}
