"""Builds from the real samples."""

from collections import Counter

import numpy as np
import pytest

from tsllm import pipelines, sources
from tsllm.pipelines.leakage.exclusions import Reason

from support import examples, manifest_of, part, write_tsf

pytestmark = pytest.mark.slow


def source(samples, kind, folder, **options):
    return {"kind": kind, "path": str(samples / folder), **options}


def test_every_stored_series_equals_its_source(samples, build):
    parts = [
        part("monash", source(samples, "monash", "monash"), "forecasting", examples=1500),
        part("numbers", source(samples, "monash", "monash", include="bitcoin"), "foundations", examples=300),
        part("pretrain", source(samples, "gift_pretrain", "pretrain_repackaged"), "forecasting", examples=300),
        part("ucr", source(samples, "ucr", "ucr/UCRArchive_2018"), "classification"),
        part("uea", source(samples, "uea", "uea/Multivariate_ts"), "classification"),
        part("ett", source(samples, "table", "ett/ETT-small"), "raw"),
    ]
    corpus = build(*parts)
    assert pipelines.verify(corpus) == []
    for one in parts:
        channels = {(r.id, c.name): c.values for r in sources.read(**one["source"]) for c in r.channels}
        stored = [series for row in examples(corpus, one["name"]) for series in row.series if not series.derived]
        assert stored
        for series in stored:
            original = channels[series.record, series.name][series.offset : series.offset + len(series.values)]
            assert series.values.tobytes() == original.tobytes()


def test_gift_eval_is_kept_out_of_monash_and_little_else(samples, build):
    held = source(samples, "gift_eval", "gift_eval_repackaged")
    recipe = part("a", source(samples, "monash", "monash"), "raw", keep_duplicates=True)
    corpus = build(recipe, holdout=[held])
    removed = manifest_of(corpus)["parts"][0]["removed"]
    lost = {one["record"].split("/")[0] for one in removed if one["reason"] != str(Reason.SHORTENED)}
    shortened = {one["record"].split("/")[0] for one in removed if one["reason"] == str(Reason.SHORTENED)}
    assert shortened == {"fred_md", "m3_monthly", "tourism_quarterly"}
    assert lost == {"car_parts", "covid_deaths", "hospital", "m4_hourly", "us_births"}
    assert not lost & {row.dataset for row in examples(corpus)}
    assert pipelines.audit(corpus, [held]) == []


def test_renamed_cropped_and_rescaled_copies_of_gift_eval_are_kept_out(samples, build, tmp_path):
    originals = sources.read("monash", samples / "monash", include=["m4_hourly", "hospital", "us_births", "fred_md"])
    copies = {}
    for number, record in enumerate(originals):
        values = record.channels[0].values
        cropped = values[len(values) // 5 : -len(values) // 5]
        copies[f"{record.dataset == 'fred_md'}{number}"] = (cropped * 3.7 + 1234.5).astype(np.float32)
    recipe = part("a", write_tsf(tmp_path / "renamed.tsf", copies), "raw", keep_duplicates=True)
    corpus = build(recipe, holdout=[source(samples, "gift_eval", "gift_eval_repackaged")])
    assert {row.series[0].name for row in examples(corpus)} == {name for name in copies if name.startswith("True")}


def test_monash_and_gift_eval_train_on_nothing_that_the_other_scores_and_lose_nothing_else(samples, build):
    given = {
        "monash": source(samples, "monash", "monash"),
        "gift": source(samples, "gift_eval", "gift_eval_repackaged"),
    }
    corpus = build(*(part(name, own, "raw") for name, own in given.items()))
    lost = Counter(
        (one["name"], removal["record"].split("/")[0], removal["matched"].split("/")[0])
        for one in manifest_of(corpus)["parts"]
        for removal in one["removed"]
        if removal["reason"] == str(Reason.SHORTENED)
    )
    assert lost == {
        ("monash", "car_parts", "car_parts_with_missing"): 2495,
        ("monash", "covid_deaths", "covid_deaths"): 232,
        ("monash", "hospital", "hospital"): 767,
        ("monash", "fred_md", "m3_monthly"): 10,
        ("monash", "m3_monthly", "m3_monthly"): 2,
        ("monash", "tourism_quarterly", "tourism_quarterly"): 1,
        ("gift", "us_births", "us_births"): 1,
    }
    # These copies begin together, so a step has the same number in both.
    shared = {
        "car_parts",
        "car_parts_with_missing",
        "covid_deaths",
        "hospital",
        "m4_hourly",
        "us_births",
        "us_births/D",
    }
    cuts = {}
    for record in (record for own in given.values() for record in sources.read(**own) if record.dataset in shared):
        name = record.dataset[:8], record.channels[0].name
        cuts[name] = min(cuts.get(name, record.length), record.cuts[0])
    for row in (row for row in examples(corpus, split="train") if row.dataset in shared):
        (series,) = row.series
        scored = series.values[max(cuts[row.dataset[:8], series.name] - series.offset, 0) :]
        assert len(set(scored[~np.isnan(scored)])) <= 1


def test_three_zones_of_gefcom_count_as_one_series(samples, build):
    corpus = build(part("a", source(samples, "gift_pretrain", "pretrain_repackaged"), "raw"))
    removed = manifest_of(corpus)["parts"][0]["removed"]
    assert [(one["channel"][-1], one["reason"], one["matched"][-1]) for one in removed] == [
        ("3", "duplicate", "2"),
        ("7", "duplicate", "2"),
    ]


def test_no_patient_is_in_both_training_and_test_examples(samples, build):
    signals = str(samples / "ptb-xl/1.0.1")
    corpus = build(
        part("ecg", {"kind": "ptbxl", "path": signals}, {"kind": "classification", "shots": [0, 2]}),
        part("qa", source(samples, "ecg_qa", "ecg-qa", signals=signals), "qa"),
    )
    train, validation, test = (examples(corpus, split=split) for split in ("train", "validation", "test"))
    people = [{entity for row in rows for entity in row.entities} for rows in (train, validation, test)]
    assert all(people)
    assert not (people[0] & people[1] or people[0] & people[2] or people[1] & people[2])
    assert len(examples(corpus, "ecg", "test")) == 53  # the other one of fold 10 has no diagnostic class
    assert len(examples(corpus, "qa", "test")) == 8
    shots = {shot for row in train + validation + test for shot in row.meta.get("shots", [])}
    assert shots <= {row.series[0].record for row in train}
