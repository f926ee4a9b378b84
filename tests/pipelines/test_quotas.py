import random
from collections import Counter
from functools import partial

import numpy as np
import pytest

from tsllm.pipelines.packing import pack
from tsllm.pipelines.quotas import GROUP, Lottery, find_threshold
from tsllm.schemas.example import SPLITS

from support import examples, manifest_of, part, rows_of, walks, write_tsf

SHORT = {"kind": "forecasting", "context": 32, "horizon": 8}


@pytest.mark.parametrize("seed", range(30))
def test_the_threshold_takes_exactly_as_many_as_wanted_and_each_group_its_share(seed):
    rng = random.Random(seed)
    chunks = [
        [
            (rng.choice(SPLITS), Lottery(f"{seed} {c} {g}", rng.choice([1, 2, 50, 10**9])))
            for g in range(rng.randint(0, 60))
        ]
        for c in range(4)
    ]
    possible = sum(lottery.size for chunk in chunks for _, lottery in chunk)
    wanted = rng.choice([1, 17, 5000, possible // 2, possible, possible + 5])
    packed = [pack([lottery.as_group(split) for split, lottery in chunk], GROUP) for chunk in chunks]
    threshold, counts = find_threshold(wanted, possible, partial(iter, packed))
    assert sum(sum(count.values()) for count in counts) == min(wanted, possible)
    for chunk, count in zip(chunks, counts, strict=True):
        assert count == {s: sum(lottery.taken(threshold) for split, lottery in chunk if split == s) for s in SPLITS}


@pytest.mark.parametrize("size", [1, 2, 6, 97, 360, 1000])
def test_a_group_gives_each_candidate_once(size):
    assert [candidate for candidate, _ in Lottery("key", size).draws(range(size))] == list(range(size))


def test_examples_are_spread_evenly_over_series_and_time(tmp_path, build):
    rows = examples(build(part("a", write_tsf(tmp_path / "a.tsf", walks(10, 1000)), SHORT, examples=500)))
    assert len(rows) == 500
    assert all(47 <= count <= 53 for count in Counter(row.series[0].record for row in rows).values())
    origins = sorted(row.series[1].offset for row in rows if row.series[0].record == "a/s0_0")
    assert len(set(origins)) == len(origins)
    assert np.diff(origins).max() < 60


def test_more_examples_only_add_to_fewer(tmp_path, build):
    source = write_tsf(tmp_path / "a.tsf", walks(20))
    few, many = (rows_of(build(part("a", source, "forecasting", examples=n), out=f"c{n}")) for n in (70, 200))
    assert (len(few), len(many)) == (70, 200)
    assert few.items() <= many.items()


def test_an_added_file_makes_no_new_example_from_the_old_ones(tmp_path, build):
    write_tsf(tmp_path / "in/a.tsf", walks(20))
    recipe = part("a", {"kind": "monash", "path": tmp_path / "in"}, "forecasting", examples=200)
    before = rows_of(build(recipe))
    write_tsf(tmp_path / "in/b.tsf", walks(20, seed=1))
    kept = {key: row for key, row in rows_of(build(recipe)).items() if "'a', 'forecasting'" in row[1]}
    assert 80 < len(kept) < 120
    assert kept.items() <= before.items()


def test_a_part_that_cannot_fill_its_quota_says_so_and_repeats_nothing(tmp_path, build, caplog):
    rows = examples(build(part("a", write_tsf(tmp_path / "a.tsf", walks(1, 100)), SHORT, examples=1000)))
    assert sorted(row.series[1].offset for row in rows) == [*range(32, 73), *range(80, 83), *range(90, 93)]
    assert "only 47 of the 1,000 examples that were asked for: its source gives no more" in caplog.text


def test_a_part_that_drops_examples_says_why_it_has_too_few(tmp_path, build, caplog):
    task = {"kind": "forecasting", "context": [8, 9000], "horizon": 8}
    build(part("a", write_tsf(tmp_path / "a.tsf", walks(2, 9000)), task, examples=100), max_tokens=200)
    assert ", most often as 'examples over max_tokens'" in caplog.text


def test_token_budgets_and_weights_are_met_to_a_few_percent(tmp_path, build):
    source = write_tsf(tmp_path / "a.tsf", walks(30, 600))
    parts = part("a", source, "forecasting", weight=3), part("b", source, "foundations")
    corpus = build(*parts, tokens="200k")
    for name, budget in [("a", 150_000), ("b", 50_000)]:
        assert sum(row.text_tokens + row.series_tokens for row in examples(corpus, name)) == pytest.approx(budget, 0.1)
    assert manifest_of(corpus)["parts"][0]["requested"] == len(examples(corpus, "a"))
