import re

import numpy as np
import pytest

from tsllm import pipelines
from tsllm.pipelines.tasks.shapes import WindowSample
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.record import Channel
from tsllm.schemas.storage import locate
from tsllm.sources.splits import Shares
from tsllm.templates.aspects import ASPECTS, Guide, standardised

from support import examples, part, rows_of, text_of, walks, write_tsf

TASK = {"kind": "aspect_forecasting", "context": 32, "horizon": 8, "scales": [[4, 3], [48, 1]], "clusters": 3}
SPLIT = {"split": [0.7, 0.1, 0.2]}


def corpus_of(build, tmp_path, series, name="corpus", **task):
    source = write_tsf(tmp_path / f"{name}-data" / "walks.tsf", series) | SPLIT
    return build(part("a", source, TASK | task), out=name)


def guide_of(corpus):
    (study,) = Manifest.read(locate(corpus)).parts[0].studies.values()
    return Guide.model_validate_json(study)


def prompts_of(example):
    return dict(zip(example.meta["aspects"], example.messages[0].parts, strict=False))


def by_origin(corpus):
    return {example.series[1].offset: example for example in examples(corpus)}


def counts_of(corpus):
    return [counts.examples for counts in Manifest.read(locate(corpus)).parts[0].splits.values()]


@pytest.mark.parametrize(
    ("length", "context", "horizon", "counts"),
    [
        (17420, 336, 96, [11763, 1647, 3389]),
        (26304, 336, 96, [17981, 2537, 5165]),
        (17544, 336, 96, [11849, 1661, 3413]),
        (15979, 336, 96, [10754, 1504, 3100]),
        (1272, 96, 48, [747, 81, 207]),
        (1389, 96, 48, [829, 93, 230]),
        (532, 96, 48, [229, 7, 59]),
    ],
)
def test_the_split_is_rounded_as_in_table_8(length, context, horizon, counts):
    validation, test = Shares.model_validate(SPLIT["split"]).cuts(length)
    assert [steps - horizon + 1 for steps in (validation - context, test - validation, length - test)] == counts


@pytest.mark.parametrize(
    ("source", "counts"),
    [
        ({"kind": "table", "path": "ett/ETT-small/ETTh1.csv", "values": "OT"}, [11763, 1647, 3389]),
        ({"kind": "time_mmd", "path": "time_mmd", "include": "Health_US", "keep_zeros": True}, [829, 93, 230]),
        ({"kind": "time_mmd", "path": "time_mmd", "include": "Agriculture"}, [229, 7, 59]),
    ],
    ids=["ETTh1", "Health", "Agriculture"],
)
def test_the_real_files_give_the_windows_of_table_8(samples, build, source, counts):
    source = source | SPLIT | {"path": samples / source["path"]}
    assert counts_of(build(part("a", source, {"kind": "aspect_forecasting", "aspects": []}))) == counts


@pytest.mark.parametrize("form", ["minimal", "verbose"])
@pytest.mark.parametrize("changed_from", [140, 175])  # where validation begins, and within the test split
def test_no_prompt_moves_with_later_or_held_out_values(build, tmp_path, form, changed_from):
    (values,) = walks(1, 200).values()
    other = np.concatenate([values[:changed_from], 50 - 7 * values[changed_from:]])
    first, second = (
        corpus_of(build, tmp_path, {"x": own}, name, form=form, stride=5)
        for name, own in (("first", values), ("second", other))
    )
    assert guide_of(first) == guide_of(second)
    before, after = by_origin(first), by_origin(second)
    same = {origin for origin in before if text_of(before[origin], "user") == text_of(after[origin], "user")}
    assert same == {origin for origin in before if origin <= changed_from} != before.keys()
    assert len({example.meta["spread"] for example in [*before.values(), *after.values()]}) == 1


def test_the_prompts_state_the_windows_figures_and_its_nearest_shapes(build, tmp_path):
    (values,) = walks(1, 200).values()
    corpus = corpus_of(build, tmp_path, {"x": values})
    assert counts_of(corpus) == [101, 13, 33]
    guide = guide_of(corpus)
    for origin, example in by_origin(corpus).items():
        prompts, window = prompts_of(example), values[origin - 32 : origin]
        assert tuple(prompts) == ASPECTS
        figures = [float(word) for word in re.findall(r"(?:imum|deviation|mean) (-?[\d.]+)", prompts["statistical"])]
        wanted = [window.min(), window.max(), window.std(), window.mean()]
        assert figures == pytest.approx(wanted, abs=window.std() / 20 + 1e-9)
        for scale in guide.scales if origin >= 48 else ():
            latest = standardised(values[:origin][-scale.patch * scale.patches :])
            nearest = scale.shapes[np.linalg.norm(scale.centres - latest, axis=1).argmin()]
            assert f"{nearest.typical} {nearest.shared}" in prompts["local"]


def test_the_verbose_form_finds_a_cycle(build, tmp_path):
    values = 50 + 3 * np.sin(np.arange(200) * np.pi / 4) + np.random.default_rng(0).normal(0, 0.01, 200)
    prompts = prompts_of(examples(corpus_of(build, tmp_path, {"x": values}, form="verbose", stride=50))[0])
    assert "period of 8 steps gives this trend, at intervals of 1: 50, 50," in prompts["statistical"]
    assert re.search(r"periods of 8, .* amplitudes of 3, ", prompts["temporal"])
    acf = [float(word) for word in re.search(r"to 15: (.*)\.\n", prompts["temporal"])[1].split(", ")]
    assert (acf[3], acf[7]) == pytest.approx((-0.875, 0.75), abs=0.011)


def test_clusters_part_two_shapes_and_a_windows_neighbours_are_not_its_own_shifts():
    sample, random = WindowSample(16, 0), np.random.default_rng(0)
    for number in range(20):
        line = (-1) ** number * np.arange(18.0) + random.normal(0, 0.5, 18)
        sample.offer(str(number), Channel("x", 10.0**number * line))
    down, up = sorted(sample.clusters(2), key=lambda cluster: cluster.centre[-1])
    windows = sample.windows()
    for cluster, sign in ((down, -1), (up, 1)):
        assert [np.sign(window[-1]) for window in cluster.members] == [sign] * 6
        assert np.array_equal(cluster.members[0], windows[np.linalg.norm(windows - cluster.centre, axis=1).argmin()])
    lone = WindowSample(16, 0)
    lone.offer("one", Channel("x", np.arange(18.0) ** 2))
    assert [len(cluster.members) for cluster in lone.clusters(1)] == [1]


def test_a_sample_does_not_depend_on_the_order_of_its_series():
    def windows(names):
        sample = WindowSample(8, 0)
        for name in names:
            sample.offer(name, Channel("x", series[name]))
        return sample.windows()

    series = walks(3, 2100)
    assert np.array_equal(windows(series), windows(reversed(series)))


@pytest.mark.parametrize("aspects", [[], "temporal", ["statistical", "global"]])
def test_each_prompt_can_be_switched_off(build, tmp_path, aspects):
    example = examples(corpus_of(build, tmp_path, walks(1, 100), aspects=aspects, stride=20))[0]
    assert example.meta["aspects"] == [aspect for aspect in ASPECTS if aspect in aspects]
    signs = {"global": "the dataset", "local": "resemble", "statistical": "minimum", "temporal": "Fourier"}
    assert [name for name, sign in signs.items() if sign in text_of(example, "user")] == example.meta["aspects"]


@pytest.mark.parametrize("form", ["minimal", "verbose"])
def test_gaps_constants_and_extreme_sizes_give_clean_prompts(build, tmp_path, form):
    gappy, huge, tiny = walks(3, 120).values()
    gappy[::13] = np.nan
    series = {"gappy": gappy, "flat": np.full(120, 7.5), "huge": huge * 1e200, "tiny": tiny * 1e-200}
    rows = examples(corpus_of(build, tmp_path, series, form=form, stride=9))
    assert len({row.series[0].record for row in rows}) == 4
    assert not any(re.search(r"\b(nan|inf)\b", text_of(row, "user")) for row in rows)
    assert all(0 < row.meta["spread"] < np.inf for row in rows)


def test_rows_do_not_depend_on_how_the_work_is_cut_and_a_preview_shows_them(build, tmp_path, tokenizer):
    one = part("a", write_tsf(tmp_path / "walks.tsf", walks(3, 120)), TASK | {"stride": 4})
    whole = build(one)
    assert rows_of(whole) == rows_of(build(one, out="cut", shard_examples=7))
    (shown,) = pipelines.preview({"tokenizer": tokenizer, "parts": [one]}, examples=1)
    assert prompts_of(shown.example) in map(prompts_of, examples(whole))


@pytest.mark.slow
def test_rows_do_not_depend_on_the_workers(build, tmp_path, tokenizer):
    for seed in range(3):
        write_tsf(tmp_path / "data" / f"walks{seed}.tsf", walks(2, 120, seed))
    one = part("a", {"kind": "monash", "path": tmp_path / "data"}, TASK)
    pipelines.build({"tokenizer": tokenizer, "parts": [one]}, tmp_path / "two", workers=2, progress=False)
    assert rows_of(build(one)) == rows_of(tmp_path / "two")


def test_held_out_series_shape_no_cluster(build, tmp_path):
    kept, held = walks(1, 300), walks(1, 300, seed=1)
    alone = corpus_of(build, tmp_path, kept, "alone", stride=50)
    source = write_tsf(tmp_path / "both" / "walks.tsf", kept | held) | SPLIT
    holdout = [write_tsf(tmp_path / "held.tsf", held)]
    assert guide_of(build(part("a", source, TASK | {"stride": 50}), holdout=holdout)) == guide_of(alone)


def test_an_own_template_replaces_one_prompt(build, tmp_path):
    (tmp_path / "aspect_statistical.jinja").write_text("Around {{ mean }}.")
    corpus = corpus_of(build, tmp_path, walks(1, 100), templates=str(tmp_path / "aspect_statistical.jinja"), stride=20)
    assert prompts_of(examples(corpus)[0])["statistical"].startswith("Around ")


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"aspects": ["globl"]}, "aspects.*should be 'global'"),
        ({"scales": [[1, 1]]}, "has 2 to"),
        ({"teachers": "big"}, "needs an LLM"),
        ({"context": 500}, "too short"),
    ],
)
def test_mistakes_are_named(build, tmp_path, task, message):
    with pytest.raises(UserError, match=message):
        corpus_of(build, tmp_path, walks(1, 100), **task)
