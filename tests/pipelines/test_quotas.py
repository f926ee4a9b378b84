import random
from collections import Counter
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from tsllm import pipelines
from tsllm.pipelines.engine import units
from tsllm.pipelines.engine.quotas import apportion
from tsllm.pipelines.engine.shortfalls import is_short
from tsllm.pipelines.tasks import Dice
from tsllm.pipelines.tasks.grounded.task import GroundedQa
from tsllm.pipelines.tasks.sampling import ALL, RUN, PrioritySampler, key_hashes
from tsllm.schemas.errors import UserError
from tsllm.sources.synthetic.source import Synthetic

from support import SHORT_SERIES, examples, manifest_of, part, rows_of, walks, write_tsf

SHORT = {"kind": "forecasting", "context": 32, "horizon": 8}


@pytest.mark.parametrize("seed", range(10))
def test_the_sampler_finds_exactly_the_candidates_below_a_threshold(seed):
    rng = random.Random(seed)
    lengths = [rng.choice([1, 7, 90, 3000]) for _ in range(3)]
    runs = [(0, 0, 0, rng.randrange(10**6), lengths[0], lengths[0], 1), (1, 0, 0, 5, lengths[1], sum(lengths[1:]), 2)]
    runs.append((1, 0, lengths[1], 9000, lengths[2], sum(lengths[1:]), 2))
    sampler = PrioritySampler(
        "", key_hashes(map(str, range(50))), np.zeros(50, int), np.array([3]), np.array(runs, RUN)
    )
    everything = sampler.below(ALL)
    assert len(everything.records) == 50 * sum(lengths)
    for threshold in [ALL // 13, ALL // 89, *(int(ALL * 10 ** rng.uniform(-4, 0)) for _ in range(10))]:
        assert np.array_equal(sampler.below(threshold), everything.take(everything.priorities < threshold))
    usual, groups = sampler.usual(), everything.records * 2 + everything.splits
    lowest = [np.sort(everything.priorities[groups == group])[: 1 + group % 2] for group in range(100)]
    assert sorted(usual.priorities) == sorted(np.concatenate(lowest))


@pytest.mark.parametrize("seed", range(10))
def test_a_total_is_shared_exactly_and_a_larger_one_takes_from_no_dataset(seed):
    rng = random.Random(seed)
    weights = {name: rng.choice([0, 1, 1, 2.5, 300]) for name in "abcde"} | {"f": 1}
    limits = {name: rng.choice([0, 3, 50, 10**9]) for name in weights}
    room, before = sum(limits[name] for name in weights if weights[name]), dict.fromkeys(weights, 0)
    for total in [*range(1, 40), 1000]:
        shares = apportion(total, weights, limits)
        assert sum(shares.values()) == min(total, room)
        assert all(before[name] <= shares[name] <= limits[name] for name in weights)
        before = shares


def test_lengths_are_uniform_in_their_logarithm_and_barely_depend_on_their_limit():
    drawn = np.array([[Dice(str(key)).log_between(4, most) for most in (63, 64)] for key in range(8000)])
    assert np.histogram(drawn[:, 0], [4, 8, 16, 32, 64])[0] == pytest.approx(2000, abs=150)
    assert np.mean(drawn[:, 0] != drawn[:, 1]) < 0.01


@pytest.fixture
def mixture(tmp_path, build):
    """The examples of each dataset in a part that reads a large one, and one of a sixteenth of its size."""
    write_tsf(tmp_path / "in/large.tsf", walks(32))
    write_tsf(tmp_path / "in/small.tsf", walks(2, seed=1))

    def run(**options):
        corpus = build(part("a", {"kind": "monash", "path": tmp_path / "in"}, SHORT, **options))
        counts = Counter(row.dataset for row in examples(corpus))
        assert counts == {
            name: own["examples"] for name, own in pipelines.stats(corpus)["parts"]["a"]["datasets"].items()
        }
        return counts["large"], counts["small"]

    return run


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ({"examples": 170}, (136, 34)),
        ({"examples": 170, "balance": {"temperature": 1}}, (160, 10)),
        ({"examples": 170, "balance": {"weights": {"sm*": 4}}}, (85, 85)),
        ({"examples": 170, "balance": {"caps": {"large": 20}}}, (20, 150)),
        ({"balance": {"caps": {"large": 20}}}, (20, 64)),
        ({"fraction": 0.25}, (256, 16)),
    ],
)
def test_a_parts_size_is_tempered_over_its_datasets_unless_the_recipe_says_otherwise(mixture, options, counts):
    assert mixture(**options) == counts


def test_a_weight_for_a_dataset_that_does_not_exist_is_refused(mixture):
    with pytest.raises(UserError, match=r"no dataset is named 'larg'\. Did you mean 'large'"):
        mixture(examples=10, balance={"weights": {"larg": 2}})


@pytest.mark.parametrize("task", ["forecasting", "imputation", "grounded_qa"])
def test_appending_a_thousandth_to_a_table_keeps_nearly_all_sampled_examples(build, tmp_path, task):
    days = [date(2015, 1, 1) + timedelta(step) for step in range(2002)]
    table, rows = pl.DataFrame({"date": days, **walks(3, 2002)}), []
    for length in (2000, 2002):
        table[:length].write_csv(tmp_path / "a.csv")
        rows.append(
            set(rows_of(build(part("a", {"kind": "table", "path": tmp_path / "a.csv"}, task, examples=300))).items())
        )
    assert len(rows[0] - rows[1]) < 0.05 * len(rows[0])


def test_units_grow_so_that_a_folder_stays_within_the_hubs_limit(build, tmp_path, monkeypatch):
    monkeypatch.setattr(units, "MOST_UNITS", 8)
    corpus = build(part("a", write_tsf(tmp_path / "a.tsf", walks(5)), SHORT, examples=100), shard_examples=2)
    assert 4 <= len(list(corpus.glob("a/train/*"))) <= 8 and len(examples(corpus)) == 100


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


@pytest.mark.parametrize(("made", "dropped", "warned"), [(96, 4, False), (94, 6, True), (96, 3, True)])
def test_only_a_few_drops_leave_a_part_short_without_a_warning(made, dropped, warned):
    units = [SimpleNamespace(dropped={"no clear answer": dropped})]
    assert is_short(SimpleNamespace(requested=100, counts=SimpleNamespace(examples=made), units=units)) == warned


def test_a_part_that_drops_examples_says_why_it_has_too_few(tmp_path, build, caplog):
    task = {"kind": "forecasting", "context": [8, 9000], "horizon": 8}
    build(part("a", write_tsf(tmp_path / "a.tsf", walks(2, 9000)), task, examples=100), max_tokens=120)
    assert ", most often as 'examples over max_tokens'" in caplog.text


def test_token_budgets_and_weights_are_met_to_a_few_percent(tmp_path, build):
    source = write_tsf(tmp_path / "a.tsf", walks(30, 600))
    parts = part("a", source, "forecasting", weight=3), part("b", source, "foundations")
    corpus = build(*parts, tokens="200k")
    for name, budget in [("a", 150_000), ("b", 50_000)]:
        assert sum(row.text_tokens + row.series_tokens for row in examples(corpus, name)) == pytest.approx(budget, 0.1)
    assert manifest_of(corpus)["parts"][0]["requested"] == len(examples(corpus, "a"))


def test_counting_generated_series_unseen_gives_the_same_rows_from_one_generation(build, monkeypatch):
    questions = part("a", SHORT_SERIES, {"kind": "grounded_qa", "forms": "short"}, examples=40)
    reads, read = [], Synthetic.read
    monkeypatch.setattr(Synthetic, "read", lambda source, chunk: reads.append(chunk) or read(source, chunk))
    unseen = rows_of(build(questions, out="unseen"))
    assert len(reads) == 1

    monkeypatch.setattr(GroundedQa, "one_example_each", lambda task, source: None)
    assert rows_of(build(questions, out="seen")) == unseen
    assert len(reads) == 3
