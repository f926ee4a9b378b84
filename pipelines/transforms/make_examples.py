"""A task as a Beam transform."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics

from tsllm.pipelines.leakage.exclusions import Exclusions
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.tasks import Dice, Drop, Kit, task_class
from tsllm.pipelines.tasks.counting import CandidateCounter, sampler_of
from tsllm.pipelines.tasks.making import ExampleMaker, chosen_in, salt_of, training_parts
from tsllm.pipelines.tasks.shots import Pools, ShotPool, merge_pools, takes_shots, unpack_pools
from tsllm.pipelines.tasks.teacher_task import TeacherTask
from tsllm.pipelines.transforms.calls import NAMESPACE
from tsllm.pipelines.transforms.read_records import Section, load_part
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Split
from tsllm.schemas.record import Record
from tsllm.sources.batches import BATCH_POINTS, Batch

_RECORD_POINTS = 32  # what a record weighs in a batch, beside its values


@dataclass(slots=True, eq=False)
class SplitExample(Example):
    """An example with the split that it belongs to, which a shard has in its path instead."""

    split: Split = "train"


class MakeExamples(beam.PTransform):  # type: ignore[misc]
    """Turns records into `SplitExample`s, which are examples with a `split`.

    It makes as many as a recipe's part without a size, and reports the Beam counters `examples` and `dropped:
    <reason>` in the namespace `tsllm`.

    `task` is a kind, or a kind with its options, as in a recipe. The examples do not depend on the runner or on the
    order of the records. Tasks that need a teacher are refused, since only a recipe's build keeps what they pay for.
    """

    def __init__(self, task: Section, seed: int = 0, max_tokens: int = 4096) -> None:
        super().__init__()
        try:
            self.part, self.shown = load_part("synthetic", task, seed=seed, max_tokens=max_tokens)
        except UserError as error:
            kind = task if isinstance(task, str) else task.get("kind")
            if "teachers" in str(error) and issubclass(task_class(str(kind)), TeacherTask):
                raise UserError(f"The task {kind} needs a teacher. Build it from a recipe.") from error
            raise

    def expand(self, records):  # type: ignore[no-untyped-def]  # Beam would take an annotation for a coder
        part, sides = self.part, {}
        if takes_shots(part.task):
            pools = records | "Offer shots" >> beam.Map(lambda record: (record.dataset, _pool_of(part, record)))
            sides["pools"] = beam.pvalue.AsDict(pools | beam.CombinePerKey(lambda own: merge_pools(own)))
        if part.task.studies:
            training = records | "Training" >> beam.FlatMap(lambda record: training_parts([record]))
            by_dataset = training | beam.GroupBy(lambda record: record.dataset)
            sides["studies"] = beam.pvalue.AsDict(by_dataset | "Study" >> beam.Map(lambda own: _study(part, *own)))
        name = f"{part.task_kind}-{Dice(repr(sorted(self.shown['task'].items()))).name[:6]}"
        made = (
            records
            | beam.BatchElements(BATCH_POINTS, BATCH_POINTS, element_size_fn=_weight)
            | "Make"
            >> beam.FlatMap(lambda own, **known: _make(part, name, own, **known), **sides).with_outputs(
                "dropped", main="made"
            )
        )
        self.dropped = made.dropped  # pairs of a reason and a count, for `WriteShards`
        return made.made


def _weight(record: Record) -> int:
    return _RECORD_POINTS + record.length * len(record.channels)


def _pool_of(part: Part, record: Record) -> Pools:
    pool = ShotPool(part.task, part.seed, part.max_tokens)
    pool.offer(record)
    return pool.to_json()


def _study(part: Part, dataset: str, records: Iterable[Record]) -> tuple[str, str]:
    ordered = sorted(records, key=lambda record: record.id)
    return dataset, part.task.conclude(
        part.task.study(dataset, ordered, Kit(part.wordings, part.max_tokens), part.seed), {}
    )


def _make(
    part: Part,
    name: str,
    records: list[Record],
    pools: Mapping[str, Pools] | None = None,
    studies: Mapping[str, str] | None = None,
) -> Iterator[Any]:
    for dataset in {record.dataset for record in records}:
        batches = [(0, Batch([one for one in records if one.dataset == dataset]))]
        counter = CandidateCounter.of(part.task, part.seed, part.max_tokens, batches)
        yield from map(_dropped, counter.totals()["dropped"].items())
        shots = unpack_pools((pools or {}).get(dataset, {}), dataset)
        kit = Kit(part.wordings, part.max_tokens, shots, (studies or {}).get(dataset, ""))
        sample = sampler_of(salt_of(name, part.seed), counter.tables()).usual()
        maker = ExampleMaker(name, part.seed, part.task, kit)
        for split, made in maker.examples(chosen_in(batches, Exclusions(), sample)):
            if isinstance(made, Drop):
                yield _dropped((f"{made} ({split})", 1))
            else:
                Metrics.counter(NAMESPACE, "examples").inc()
                yield SplitExample(**{field: getattr(made, field) for field in Example.__slots__}, split=split)


def _dropped(drop: tuple[str, int]) -> Any:
    Metrics.counter(NAMESPACE, f"dropped: {drop[0]}").inc(drop[1])
    return beam.pvalue.TaggedOutput("dropped", drop)
