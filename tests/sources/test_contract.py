"""What a build relies on, for every source in the registry."""

import json
import pickle
from dataclasses import asdict
from pathlib import Path

import fsspec
import numpy as np
import pytest

from tsllm.schemas.example import SPLITS
from tsllm.sources import SOURCES, Chunk, FileSource, base, source_class

import labelled_support
import readers_support
import scoring_support
import sharing_support
import texts_support
from readers_support import as_json, read, refusal


def write_exam(folder):
    scoring_support.write_exam(folder / "qa_dataset.json")
    return {"path": str(folder)}


def write_context_tasks(folder):
    rows = [scoring_support.context_row([3, 4, 5], [6, seed], seed=seed) for seed in (1, 2)]
    scoring_support.write_lines(folder / "all_tasks.json", rows)
    return {"path": str(folder)}


WRITERS = readers_support.WRITERS | labelled_support.WRITERS | texts_support.WRITERS | sharing_support.WRITERS
WRITERS |= {
    "time_series_exam": write_exam,
    "context_is_key": write_context_tasks,
    "truce": scoring_support.write_truce,
    "textbook": lambda folder: {"count": 20},
}
READ_FILES = [kind for kind in SOURCES if issubclass(source_class(kind), FileSource)]


@pytest.fixture(scope="module", params=SOURCES)
def source(request, tmp_path_factory):
    kind = request.param
    return source_class(kind).parse(WRITERS[kind](tmp_path_factory.mktemp(kind)), kind)


@pytest.fixture(scope="module")
def records(source):
    return list(source.records())


def through_json(chunk):
    """As a build caches it."""
    return Chunk(**json.loads(json.dumps(asdict(chunk), allow_nan=False)))


def test_ids_are_unique_and_every_record_names_its_dataset_and_entities(records):
    assert len({record.id for record in records}) == len(records) > 0
    assert all(record.id and record.dataset and record.entities for record in records)


def test_every_record_has_either_a_split_or_cuts_within_its_length(records):
    for record in records:
        if record.cuts is None:
            assert record.split in SPLITS
        else:
            assert record.split is None and 0 <= record.cuts[0] <= record.cuts[1] <= record.length


def test_channels_are_float64_without_infinities_and_differ_in_name(records):
    for record in records:
        assert len({channel.name for channel in record.channels}) == len(record.channels)
        for channel in record.channels:
            assert channel.values.dtype == np.float64 and channel.values.ndim == 1
            assert not np.isinf(channel.values).any()


def test_labels_texts_and_times_fit_their_record(records):
    for record in records:
        assert not record.classes or set(record.labels) <= set(record.classes)
        steps = [step for step, _ in record.texts]
        assert steps == sorted(steps) and all(0 <= step < record.length for step in steps)
        assert record.times is None or len(record.times) == record.length


def test_records_print_as_strict_json(records):
    assert json.loads(json.dumps(as_json(records), allow_nan=False))[0]["id"] == records[0].id


def test_workers_read_the_same_records_from_small_cached_chunks_in_any_order(source, records, monkeypatch):
    monkeypatch.setattr(base, "CHUNK_BYTES", 64)

    def worker():
        return pickle.loads(pickle.dumps(source))

    scanned = [through_json(chunk) for whole in source.inputs() for chunk in worker().chunks_of(through_json(whole))]
    chunks = [through_json(chunk) for chunk in source.settle(scanned)]
    backwards = [as_json(worker().records_of(chunk)) for chunk in reversed(chunks)]
    assert [record for found in reversed(backwards) for record in found] == as_json(records)
    assert all(source.split_rule(chunk) and source.origin(chunk) for chunk in chunks)


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_states_its_licence_and_a_published_one_its_origin(kind):
    about = source_class(kind).about
    assert about.summary and about.licence and about.terms in ("open", "restricted", "unknown")
    assert kind in ("table", "wfdb", "corpus", "synthetic", "textbook") or (about.citation and about.url)


@pytest.mark.parametrize("kind", SOURCES)
def test_the_docs_list_every_source_with_its_terms(kind, request):
    page = (request.config.rootpath / "docs/reference/sources.md").read_text("utf-8")
    (row,) = (line for line in page.splitlines() if line.startswith(f"| `{kind}` |"))
    assert f"| {source_class(kind).about.terms} |" in row


@pytest.mark.parametrize("kind", READ_FILES)
def test_a_missing_path_or_an_empty_folder_is_named(kind, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "empty").mkdir()
    options = WRITERS[kind](tmp_path / "data")
    assert read(kind, **options)
    for path in tmp_path / "absent", tmp_path / "empty":
        assert str(path) in refusal(kind, **options | {"path": str(path)})


@pytest.mark.parametrize("kind", READ_FILES)
def test_a_bucket_gives_the_same_records_as_a_disk(kind, tmp_path):
    options, bucket = WRITERS[kind](tmp_path), fsspec.filesystem("memory")
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        bucket.pipe_file(file.as_posix(), file.read_bytes())
    remote = {key: f"memory://{options[key]}" for key in source_class(kind).path_options if key in options}
    try:
        assert as_json(read(kind, **options | remote)) == as_json(read(kind, **options))
    finally:
        bucket.rm(tmp_path.as_posix(), recursive=True)
