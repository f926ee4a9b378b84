from collections import Counter

import numpy as np

from support import examples, part, text_of, walks, write_tsf


def write_table(path, steps=300):
    values = np.random.default_rng(0).normal(size=(steps, 4)).round(3)
    days = np.datetime64("2020-01-01") + np.arange(steps)
    rows = [f"{day},{','.join(map(str, row))}" for day, row in zip(days, values, strict=True)]
    path.write_text("\n".join(["date,north,south,weather,price", *rows]) + "\n")
    return {"kind": "table", "path": path, "past_covariates": "weather", "covariates": "price"}


def test_a_target_follows_its_history_and_lies_inside_its_split(tmp_path, build):
    corpus = build(part("a", write_tsf(tmp_path / "a.tsf", walks(5, 1000)), "forecasting", examples=600))
    for split, (first, last) in {"train": (0, 800), "validation": (800, 900), "test": (900, 1000)}.items():
        rows = examples(corpus, split=split)
        assert rows
        for row in rows:
            history, target = row.series
            assert first <= target.offset == history.offset + len(history.values)
            assert target.offset + len(target.values) <= last
            assert (history.scale_from, target.scale_from, text_of(row, "assistant")) == (None, 0, "<1>")
            assert str(len(target.values)) in text_of(row, "user")
            assert target.start == f"{np.datetime64('2020-01-01') + target.offset}T00:00:00"
    rows = examples(corpus)
    assert len({row.meta["template"] for row in rows}) >= 8
    assert len({row.meta["context"] for row in rows}) > 100
    assert len({row.meta["horizon"] for row in rows}) > 50


def test_a_stride_puts_origins_on_a_grid(tmp_path, build):
    task = {"kind": "forecasting", "context": 32, "horizon": 8, "stride": 24}
    rows = examples(build(part("a", write_tsf(tmp_path / "a.tsf", walks(1, 200)), task)), split="train")
    assert sorted(row.series[1].offset for row in rows) == [32, 56, 80, 104, 128, 152]


def test_a_history_may_have_gaps_but_a_target_has_none(tmp_path, build):
    values = walks(1, 2000)["s0_0"]
    values[np.random.default_rng(0).random(2000) < 0.1] = np.nan
    rows = examples(build(part("a", write_tsf(tmp_path / "a.tsf", {"gappy": values}), "forecasting", examples=300)))
    assert len(rows) == 300
    assert any(np.isnan(row.series[0].values).any() for row in rows)
    assert not any(np.isnan(row.series[1].values).any() for row in rows)


def test_only_a_future_covariate_reaches_past_the_origin(tmp_path, build):
    rows = examples(build(part("a", write_table(tmp_path / "a.csv"), "forecasting", examples=100)))
    assert {sum(one.scale_from is not None for one in row.series) for row in rows} == {1, 2}
    for row in rows:
        targets = [one for one in row.series if one.scale_from is not None]
        ends = {one.name: one.offset + len(one.values) for one in row.series if one.scale_from is None}
        origin, horizon = targets[0].offset, len(targets[0].values)
        assert ends == {"weather": origin, "price": origin + horizon} | {one.name: origin for one in targets}
        assert all(row.series[one.scale_from].name == one.name for one in targets)


def test_shots_are_earlier_forecasts_of_the_same_series_in_the_same_wording(tmp_path, build):
    series, task = walks(2, 900), {"kind": "forecasting", "shots": [0, 3], "horizon": [4, 32]}
    rows = examples(build(part("a", write_tsf(tmp_path / "a.tsf", series), task, examples=80)))
    assert {row.meta["shots"] for row in rows} == {0, 1, 2, 3}
    for row in rows:
        assert [message.role for message in row.messages] == ["user", "assistant"] * (row.meta["shots"] + 1)
        histories, targets = row.series[::2], row.series[1::2]
        assert [one.scale_from for one in targets] == list(range(0, len(row.series), 2))
        assert set(np.diff([one.offset for one in targets])) <= {row.meta["horizon"]}
        assert all(a.offset + len(a.values) == b.offset for a, b in zip(histories, targets, strict=True))
        assert all(np.array_equal(one.values, series[one.name][one.offset :][: len(one.values)]) for one in row.series)


def test_flips_and_block_means_are_marked_and_stay_inside_the_training_split(tmp_path, build):
    (values,) = walks(1, 2000).values()
    task = {"kind": "forecasting", "sign_flips": 0.5, "block_means": 0.5}
    corpus = build(part("a", write_tsf(tmp_path / "a.tsf", {"load": values}), task, examples=300))
    assert not any(one.derived for row in examples(corpus, split="[vt][ae]*") for one in row.series)
    seen = Counter()
    for row in examples(corpus, split="train"):
        for one in row.series:
            factor, sign = int(one.freq[:-1] or 1), -1 if one.name == "minus load" else 1
            source = values[:1600][one.offset :][: factor * len(one.values)]
            np.testing.assert_allclose(one.values, sign * source.reshape(-1, factor).mean(axis=1))
            assert one.start == f"{np.datetime64('2020-01-01') + one.offset}T00:00:00"
            assert ("flipped" in (one.derived or ""), "means" in (one.derived or "")) == (sign < 0, factor > 1)
        assert row.series[1].offset == row.series[0].offset + factor * len(row.series[0].values)
        seen[sign, factor > 1] += 1
    assert len(seen) == 4 and min(seen.values()) > 35
