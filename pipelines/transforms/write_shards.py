"""Writes the examples of a user's own pipeline as a part of a corpus."""

import hashlib
import pickle
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import apache_beam as beam

from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.transforms.folder import Folder
from tsllm.pipelines.transforms.make_examples import MakeExamples, SplitExample
from tsllm.pipelines.transforms.read_records import ReadRecords
from tsllm.pipelines.transforms.sink import UnitWriter
from tsllm.pipelines.transforms.tokens import counter_for, fetch_tokenizer
from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import Manifest, Part, Unit, installed_version
from tsllm.schemas.storage import PathLike, locate
from tsllm.sources import About

T = TypeVar("T")

_UNCHECKED = "Written by a pipeline of the user's own, with no search for copies, duplicates or held-out data."
_STRICTEST_FIRST = ("restricted", "unknown", "open")


class WriteShards(beam.PTransform):  # type: ignore[misc]
    """Writes `SplitExample`s as one part of a corpus.

    An earlier part of that name is replaced, and the corpus's other parts stay. The licence, the terms and the drops
    are those of the `ReadRecords` and `MakeExamples` upstream. `options` are a recipe's `tokenizer`, `max_tokens` and
    `shard_examples`.
    """

    def __init__(self, out: PathLike, part: str = "examples", **options: Any) -> None:
        super().__init__(f"WriteShards({part})")
        if isinstance(options.get("tokenizer"), PathLike):
            options["tokenizer"] = str(options["tokenizer"])
        self._recipe = load_recipe({"parts": [{"name": part, "source": "synthetic", "task": "raw"}], **options})
        self._workspace = Workspace(locate(out))

    def expand(self, examples):  # type: ignore[no-untyped-def]  # Beam would take an annotation for a coder
        workspace, recipe, (own,) = self._workspace, self._recipe, self._recipe.parts
        tokenizer = fetch_tokenizer(recipe.tokenizer)
        key, previous = hashlib.sha256(tokenizer).hexdigest(), Folder(workspace.corpus).previous
        if previous and previous.tokenizer_sha256 != key and {part.name for part in previous.parts} != {own.name}:
            raise UserError(f"{workspace.corpus} was counted with another tokenizer. Give the same `tokenizer`.")
        workspace.put(key, tokenizer)
        readers, makers = _upstream(examples, ReadRecords), _upstream(examples, MakeExamples)
        part, shown = _described(own.name, readers, makers)
        empty = Manifest(
            tsllm_version=installed_version(),
            tokenizer_sha256=key,
            recipe=recipe.public | {"parts": [shown]},
            parts=[part],
        )

        size, most = recipe.shard_examples, own.max_tokens
        total = beam.pvalue.AsSingleton(examples | beam.combiners.Count.Globally())
        units = (
            examples
            | "Key"
            >> beam.Map(lambda one, count: (zlib.crc32(one.id.encode()) % -(-count // size), pickle.dumps(one)), total)
            | beam.GroupByKey()
            | "Write" >> beam.Map(lambda group: _write(workspace, key, most, part.name, group[1]))
        )
        drops = (
            [maker.dropped for maker in makers] | beam.Flatten(pipeline=examples.pipeline) | beam.CombinePerKey(sum)
        )
        return (
            examples.pipeline
            | beam.Impulse()
            | "Commit"
            >> beam.Map(lambda _, *found: _commit(workspace, empty, *found), *map(beam.pvalue.AsList, (units, drops)))
        )


def _upstream(collection: Any, kind: type[T]) -> list[T]:
    """The transforms of a kind that a collection comes from."""
    found: dict[int, T] = {}
    waiting, seen = [collection], set()
    while waiting:
        if (applied := waiting.pop().producer) is None or applied in seen:
            continue
        seen.add(applied)
        waiting += [*applied.inputs, *(side.pvalue for side in applied.side_inputs)]
        while applied is not None:
            if isinstance(applied.transform, kind):
                found[id(applied.transform)] = applied.transform
            applied = applied.parent
    return list(found.values())


def _described(
    name: str, readers: Sequence[ReadRecords], makers: Sequence[MakeExamples]
) -> tuple[Part, dict[str, Any]]:
    """The part without its units, and its entry in the manifest's recipe."""

    def joined(words: Iterable[str], between: str = "; ") -> str:
        return between.join(sorted(set(filter(None, words))))

    abouts = [reader.part.source.provenance() for reader in readers] or [About("", "Not stated")]
    part = Part(
        name=name,
        source=joined((reader.part.source_kind for reader in readers), "+") or "pipeline",
        task=joined((maker.part.task_kind for maker in makers), "+") or "pipeline",
        licence=joined(about.licence for about in abouts),
        citation=joined(about.citation for about in abouts),
        terms=min((about.terms for about in abouts), key=_STRICTEST_FIRST.index),
        domain=joined(about.domain for about in abouts),
        notices=[_UNCHECKED, *(notice for reader in readers for notice in reader.part.source.notices())],
        from_pipeline=True,
        requested=None,
        records=0,
        dropped={},
        units=[],
    )
    source = readers[0].shown["source"] if len(readers) == 1 else {"kind": part.source}
    return part, {
        "name": name,
        "source": source,
        "task": makers[0].shown["task"] if len(makers) == 1 else {"kind": part.task},
    }


def _write(workspace: Workspace, tokenizer: str, max_tokens: int, part: str, pickled: Iterable[bytes]) -> Unit:
    examples = sorted(map(pickle.loads, pickled), key=lambda example: example.id)
    if not all(isinstance(example, SplitExample) for example in examples):
        raise UserError(
            "WriteShards takes `SplitExample`s, which know their split. Copy one with `dataclasses.replace`."
        )
    ids = [example.id for example in examples]
    if len(set(ids)) < len(ids):
        raise UserError(f"Several examples have the id {Counter(ids).most_common(1)[0][0]!r}. Give each its own.")
    with UnitWriter(workspace, counter_for(workspace, tokenizer), max_tokens) as writer:
        writer.add((example.split, replace(example, id=f"{part}-{example.id}")) for example in examples)
        return writer.commit(part, "data", hashlib.sha256(repr((part, ids)).encode()).hexdigest()[:24])


def _commit(workspace: Workspace, manifest: Manifest, units: list[Unit], drops: list[tuple[str, int]]) -> Manifest:
    (part,), dropped = manifest.parts, Counter(dict(drops))
    for unit in units:
        dropped.update(unit.dropped)
    if not any(unit.shards for unit in units):
        raise UserError(f"Part {part.name!r} has no example to write. These were dropped: {dict(dropped) or 'none'}.")
    units = sorted(units, key=lambda unit: unit.fingerprint)
    parts = [part.model_copy(update={"units": units, "dropped": dict(sorted(dropped.items()))})]
    shown = manifest.recipe["parts"]
    with Folder.claim(workspace.corpus, units_run_once=False) as folder:
        if previous := folder.previous:
            parts = [*(other for other in previous.parts if other.name != part.name), *parts]
            shown = [*(other for other in previous.recipe["parts"] if other["name"] != part.name), *shown]
        result = manifest.model_copy(update={"parts": parts, "recipe": manifest.recipe | {"parts": shown}})
        folder.commit(result)
    return result
