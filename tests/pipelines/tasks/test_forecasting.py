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
