"""What the build's graphs do, whatever the runner."""

import random
from collections import Counter

import pytest

from tsllm import pipelines
from tsllm.pipelines.engine import comparing
from tsllm.pipelines.engine.local import LocalRunner
from tsllm.sources import base
from tsllm.sources.monash import Monash

from support import examples, manifest_of, part, rows_of, walks, write_tsf


@pytest.fixture
def recipe(tmp_path):
    """Two datasets with copies and duplicates, a hold-out, and parts of every kind of size."""
    series, held = walks(12, 200), walks(2, 200, seed=9)
    write_tsf(tmp_path / "in/one.tsf", series | {"again": series["s0_3"] * 2, "secret": held["s9_0"][20:]})
    write_tsf(tmp_path / "in/two.tsf", walks(6, 200, seed=1) | {"crop": series["s0_7"][:150]})
    source = {"kind": "monash", "path": tmp_path / "in"}
    parts = [
        part("counted", source, "forecasting", examples=60),
        part("budget", source, "imputation", tokens=3000),
        part("usual", source, "raw"),
        part("long", source, {"kind": "forecasting", "context": 170}),
    ]
    return parts, [write_tsf(tmp_path / "held.tsf", held)]


def test_the_order_of_the_elements_decides_nothing(build, recipe, monkeypatch):
    monkeypatch.setattr(base, "CHUNK_BYTES", 4000)
    monkeypatch.setattr(comparing, "BUCKET_ROWS", 50)
    ordered, call, rng = build(*recipe[0], holdout=recipe[1], out="ordered"), LocalRunner.call, random.Random(0)

    def shuffled(items):
        return rng.sample(items, len(items))

    def call_shuffled(self, title, calls):
        calls = [one._replace(values=shuffled(one.values), sides=list(map(shuffled, one.sides))) for one in calls]
        return shuffled(call(self, title, shuffled(calls)))

    monkeypatch.setattr(LocalRunner, "call", call_shuffled)
    corpus = build(*recipe[0], holdout=recipe[1])
    assert rows_of(corpus) == rows_of(ordered) and manifest_of(corpus) == manifest_of(ordered)
    assert len({one["reason"] for one in manifest_of(corpus)["parts"][0]["removed"]}) == 3


def test_four_parts_read_their_source_three_times_and_a_rerun_starts_no_job(build, tmp_path, monkeypatch):
    source, reads, jobs = write_tsf(tmp_path / "a.tsf", walks(9)), Counter(), []
    read, run = Monash.read, LocalRunner.run
    monkeypatch.setattr(Monash, "read", lambda self, chunk: reads.update([chunk.start]) or read(self, chunk))
    monkeypatch.setattr(LocalRunner, "run", lambda self, job, *rest: jobs.append(job) or run(self, job, *rest))
    for _ in range(2):
        build(*(part(name, source, "forecasting", examples=20) for name in "abcd"))
    assert (list(reads.values()), jobs) == ([3], ["plan", "write"])


def test_beams_counters_have_the_manifests_examples_and_drops(build, recipe, monkeypatch):
    results, run = [], LocalRunner.run
    monkeypatch.setattr(LocalRunner, "run", lambda *arguments: results.append(run(*arguments)))
    corpus, counters = build(*recipe[0], holdout=recipe[1]), Counter()
    for counter in (counter for result in results for counter in result.metrics().query()["counters"]):
        counters[counter.key.metric.name] += counter.committed
    expected = Counter()
    for name, figures in pipelines.stats(corpus)["parts"].items():
        expected[f"{name}: examples"] = len(examples(corpus, name))
        expected.update({f"{name}: dropped: {reason}": count for reason, count in figures["dropped"].items()})
    assert counters == expected
