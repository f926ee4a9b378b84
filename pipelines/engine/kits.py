"""What a task needs of a whole dataset before it writes an example: its shots and its study."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tsllm.pipelines.engine.context import Context, PlannedChunk
from tsllm.pipelines.engine.fingerprints import fingerprint
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.tasks import Kit
from tsllm.pipelines.tasks.making import training_parts
from tsllm.pipelines.tasks.shots import merge_pools, takes_shots, unpack_pools
from tsllm.pipelines.transforms.calls import Output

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


def needs_kit(part: Part) -> bool:
    return part.task.studies or takes_shots(part.task)


def by_dataset(chunks: Sequence[PlannedChunk], part: str) -> dict[str, list[PlannedChunk]]:
    """The chunks that a part reads, in order."""
    datasets = defaultdict(list)
    for chunk in sorted(chunks, key=lambda chunk: chunk.number):
        if part in chunk.stats:
            datasets[chunk.chunk.dataset].append(chunk)
    return datasets


def wordings_of(part: Part) -> dict[str, list[tuple[str, str]]]:
    return {name: [(wording.name, wording.source) for wording in own] for name, own in part.wordings.items()}


def request_kits(context: Context, chunks: list[PlannedChunk]) -> Iterator[Output]:
    names = [name for name, part in context.parts.items() if needs_kit(part)]
    datasets = [(name, own) for name in names for own in by_dataset(chunks, name).values()]
    for number, (name, own) in enumerate(datasets):
        shots = [key for chunk in own if (key := chunk.stats[name].shots)]
        yield "requests", number, (name, shots, own[:: -(-len(own) // STUDIED_CHUNKS)])


def prepare_kit(context: Context, requests: list[tuple[str, list[str], list[PlannedChunk]]]) -> Iterator[Output]:
    """Calls no teacher."""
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
    part, workspace = context.parts[keys.part], context.workspace
    shots = unpack_pools(workspace.get_json(keys.shots), keys.dataset) if keys.shots else {}
    study = workspace.get_json(keys.taught if keys.is_taught else keys.study)["conclusion"] if keys.study else ""
    return Kit(part.wordings, part.max_tokens, shots, study)
