"""What a task needs of a whole dataset before it writes an example: its shots and its study."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from tsllm.pipelines.engine.context import Context, PlannedChunk
from tsllm.pipelines.engine.fingerprints import fingerprint
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.tasks import Kit
from tsllm.pipelines.tasks.making import training_parts
from tsllm.pipelines.tasks.shots import merge_pools, takes_shots, unpack_pools
from tsllm.pipelines.transforms.calls import Output

T = TypeVar("T")

STUDIED_CHUNKS = 64  # one worker reads them all


class KitKeys(NamedTuple):
    """Where the cache has the shots and the study of a part's dataset."""

    part: str
    dataset: str
    shots: str | None = None
    study: str | None = None
    is_taught: bool = False  # a teacher completes the study, after which it is stored under `taught`

    @property
    def taught(self) -> str:
        return f"{self.study}-taught"


def studied(chunks: Sequence[T]) -> Sequence[T]:
    """Picks the chunks of a dataset that its study reads: at most STUDIED_CHUNKS, evenly spaced."""
    return chunks[:: math.ceil(len(chunks) / STUDIED_CHUNKS)]


def needs_kit(part: Part) -> bool:
    """Returns whether a part's task needs shots or a study of each dataset."""
    return part.task.studies or takes_shots(part.task)


def by_dataset(chunks: Sequence[PlannedChunk], part: str) -> dict[str, list[PlannedChunk]]:
    """The chunks that a part reads, in order."""
    datasets = defaultdict(list)
    for chunk in sorted(chunks, key=lambda chunk: chunk.number):
        if part in chunk.stats:
            datasets[chunk.chunk.dataset].append(chunk)
    return datasets


def wordings_of(part: Part) -> dict[str, list[tuple[str, str]]]:
    """Returns the name and source of each of a part's wordings, for fingerprints."""
    return {name: [(wording.name, wording.source) for wording in own] for name, own in part.wordings.items()}


def request_kits(context: Context, chunks: list[PlannedChunk]) -> Iterator[Output]:
    """Emits a request for each dataset that needs shots or a study."""
    names = [name for name, part in context.parts.items() if needs_kit(part)]
    datasets = [(name, own) for name in names for own in by_dataset(chunks, name).values()]
    for number, (name, own) in enumerate(datasets):
        shots = [key for chunk in own if (key := chunk.stats[name].shots)]
        yield "requests", number, (name, shots, studied(own))


def prepare_kit(context: Context, requests: list[tuple[str, list[str], Sequence[PlannedChunk]]]) -> Iterator[Output]:
    """Merges a dataset's shots and runs the task's study of it. No teacher is called yet."""
    ((name, pools, chunks),), workspace = requests, context.workspace
    part, dataset = context.parts[name], chunks[0].chunk.dataset
    keys = KitKeys(name, dataset, context.store(merge_pools(map(workspace.get_json, pools))) if pools else None)
    if part.task.studies:
        key = fingerprint("study", context.tasks[name], wordings_of(part), [one.content(context) for one in chunks])
        if workspace.find(key) is None:
            records = training_parts(record for chunk in chunks for record in chunk.records(context))
            study = part.task.study(dataset, records, Kit(part.wordings, part.max_tokens), part.seed)
            result = {"study": study, "conclusion": part.task.conclude(study, {}), "teachers": {}}
            workspace.put(key, json.dumps(result).encode())
        keys = keys._replace(study=key, is_taught=bool(part.task.inquiries(workspace.get_json(key)["study"])))
    yield "kits", 0, keys


def load_kit(context: Context, keys: KitKeys) -> Kit:
    """Loads the wordings, shots and study that a task needs for one dataset."""
    part, workspace = context.parts[keys.part], context.workspace
    shots = unpack_pools(workspace.get_json(keys.shots), keys.dataset) if keys.shots else {}
    study = workspace.get_json(keys.taught if keys.is_taught else keys.study)["conclusion"] if keys.study else ""
    return Kit(part.wordings, part.max_tokens, shots, study)
