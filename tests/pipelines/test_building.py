import errno
import json
import os
import shutil

import datasets
import polars as pl
import pytest

from tsllm import pipelines
from tsllm.schemas.errors import UserError
from tsllm.schemas.shards import ShardWriter
from tsllm.sources import base

from support import examples, manifest_of, part, rows_of, shard_times, walks, write_tsf


@pytest.fixture(scope="module")
def original(tmp_path_factory, tokenizer):
    """A folder with inputs and their corpus, which no test changes."""
    folder = tmp_path_factory.mktemp("building")
    write_tsf(folder / "in/one.tsf", walks(6))
    write_tsf(folder / "in/two.tsf", walks(6, seed=1))
    recipe = {"tokenizer": tokenizer, "parts": parts_of(folder / "in")}
    pipelines.build(recipe, folder / "corpus", workers=1, progress=False)
    return folder


def parts_of(folder):
    source = {"kind": "monash", "path": folder}
    return part("forecasts", source, "forecasting"), part("plain", source, "raw")


@pytest.fixture
def parts(original):
    return parts_of(original / "in")


@pytest.fixture
def inputs(original, tmp_path):
    """Input files that the test may change."""
    return shutil.copytree(original / "in", tmp_path / "in")


@pytest.fixture
def corpus(original, tmp_path):
    """What `build(*parts)` would leave."""
    return shutil.copytree(original / "corpus", tmp_path / "corpus")


def changed(before, after):
    """The part and the dataset of each shard that was added, removed or written again."""
    paths = {path for path, _ in before.items() ^ after.items()}
    return {(path.split("/")[0], path.split("/")[2].split("-")[0]) for path in paths}


def test_datasets_and_polars_read_a_corpus_with_no_code_of_ours(build, parts, corpus, tmp_path):
    ids = [example.id for example in examples(corpus, "forecasts", "train")]
    options = {"cache_dir": str(tmp_path / "cache")}
    loaded = datasets.load_dataset(str(corpus), "forecasts", **options)
    assert set(loaded) == {"train", "validation", "test"}
    assert sorted(loaded["train"]["id"]) == ids
    streamed = datasets.load_dataset(str(corpus), "forecasts", split="train", streaming=True, **options)
    assert sorted(row["id"] for row in streamed) == ids
    assert sorted(pl.read_parquet(corpus / "forecasts/train/*.parquet")["id"]) == ids

    build(parts[0] | {"examples": 10})
    assert sum(datasets.load_dataset(str(corpus), "forecasts", **options).num_rows.values()) == 10


def test_the_manifests_figures_are_those_of_the_rows(corpus):
    rows, total = examples(corpus), pipelines.stats(corpus)["total"]
    assert total["examples"] == len(rows) == len({row.id for row in rows})
    for column in ("text_tokens", "series_tokens", "response_tokens"):
        assert total[column] == sum(getattr(row, column) for row in rows)


@pytest.mark.parametrize("size", [{}, {"examples": 60}])
def test_rows_do_not_depend_on_how_the_work_is_cut(build, parts, monkeypatch, size):
    recipe = [one | size for one in parts]
    whole = build(*recipe, out="whole")
    monkeypatch.setattr(base, "CHUNK_BYTES", 3000)
    cut = build(*reversed(recipe), out="cut", shard_examples=7)
    assert len(shard_times(cut)) > 2 * len(shard_times(whole))
    assert rows_of(cut) == rows_of(whole)


def test_another_seed_gives_other_rows(build, parts):
    first, second = (rows_of(build(parts[0], out=f"c{seed}", seed=seed)) for seed in (0, 1))
    assert not set(first.values()) & set(second.values())


def test_a_rerun_writes_nothing_even_after_its_input_was_touched(build, inputs):
    parts = parts_of(inputs)
    corpus = build(*parts)
    before, manifest = shard_times(corpus), manifest_of(corpus)
    os.utime(inputs / "one.tsf", (1, 1))
    assert shard_times(build(*parts)) == before
    assert manifest_of(corpus) == manifest


def test_a_changed_option_template_or_input_rebuilds_only_what_it_affects(build, inputs, tmp_path):
    forecasts, plain = parts_of(inputs)
    (template := tmp_path / "own.jinja").write_text("First {{ channels[0].signal }}")
    plain["task"] = {"kind": "raw", "templates": str(template)}

    def rebuild():
        before = shard_times(tmp_path / "corpus")
        corpus = build(forecasts, plain)
        assert pipelines.verify(corpus) == []
        return changed(before, shard_times(corpus))

    rebuild()
    forecasts["task"] = {"kind": "forecasting", "horizon": 5}
    assert rebuild() == {("forecasts", "one"), ("forecasts", "two")}
    template.write_text("Second {{ channels[0].signal }}")
    assert rebuild() == {("plain", "one"), ("plain", "two")}
    write_tsf(inputs / "two.tsf", walks(6, seed=2))
    assert rebuild() == {("forecasts", "two"), ("plain", "two")}
    assert rows_of(tmp_path / "corpus") == rows_of(build(forecasts, plain, out="fresh"))


def test_a_part_that_left_the_recipe_leaves_the_folder(build, parts, corpus):
    assert sorted(file.name for file in build(parts[1]).glob("[!.]*")) == ["README.md", "manifest.json", "plain"]


@pytest.mark.parametrize(
    ("harm", "verdict"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-9]), "truncated"),
        (lambda file: file.write_bytes(file.read_bytes().replace(b"PAR1", b"PAR2", 1)), "altered"),
        (lambda file: file.unlink(), "missing"),
    ],
)
def test_verify_finds_a_damaged_shard_and_a_build_restores_it(build, parts, corpus, harm, verdict):
    rows, shard = rows_of(corpus), min(corpus.glob("plain/train/*.parquet"))
    harm(shard)
    (problem,) = pipelines.verify(corpus)
    assert problem.startswith(f"plain/train/{shard.name}: {verdict}")
    assert rows_of(build(*parts)) == rows
    assert pipelines.verify(corpus) == []


def test_a_foreign_shard_is_found_and_never_deleted(build, parts, corpus):
    (foreign := corpus / "plain/train/extra.parquet").write_bytes(min(corpus.glob("plain/*/*.parquet")).read_bytes())
    assert pipelines.verify(corpus) == ["plain/train/extra.parquet: foreign: the manifest does not list it"]
    with pytest.raises(UserError, match=r"files that no build wrote \(plain/train/extra.parquet\)"):
        build(parts[0])
    assert foreign.exists()


@pytest.mark.parametrize("name", ["thesis.txt", "README.md", "manifest.json"])
def test_a_folder_with_someones_files_is_refused_and_left_alone(build, parts, tmp_path, name):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / name).write_text("mine")
    with pytest.raises(UserError, match=name):
        build(*parts)
    assert {file.name: file.read_text() for file in (tmp_path / "corpus").iterdir()} == {name: "mine"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"@attribute series_name string\n@data\nT1:1,2,", "cut short"),
        (b"date,sales\n2020-01-01,3\n", "not a .tsf file"),
    ],
)
def test_a_bad_input_is_named_and_the_corpus_stays_whole(build, inputs, corpus, content, message):
    before = shard_times(corpus)
    (inputs / "two.tsf").write_bytes(content)
    with pytest.raises(UserError, match=f"two.tsf.*{message}"):
        build(*parts_of(inputs), seed=1)
    assert shard_times(corpus) == before
    assert pipelines.verify(corpus) == []


@pytest.mark.parametrize("allowed", [0, 5])
def test_a_full_disk_is_named_and_the_corpus_stays_whole(build, parts, corpus, monkeypatch, allowed):
    before, write, room = shard_times(corpus), ShardWriter.write, iter(range(allowed))

    def write_until_full(writer, batch):
        write(writer, batch)
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"Cannot write to .*No space left on device"):
        patch.setattr(ShardWriter, "write", write_until_full)
        build(*parts, seed=1)
    assert shard_times(corpus) == before
    assert pipelines.verify(corpus) == []
    assert rows_of(build(*parts, seed=1)) == rows_of(build(*parts, seed=1, out="fresh"))


def test_a_part_that_yields_nothing_fails_with_the_reason(build, parts):
    with pytest.raises(UserError, match=r"'forecasts' yields no forecasting example \(too short"):
        build(parts[0] | {"task": {"kind": "forecasting", "context": 5000}})
    with pytest.raises(UserError, match=r"over max_tokens.*Raise `max_tokens`"):
        build(*parts, max_tokens=2)


def test_examples_over_max_tokens_are_counted(build, parts, original):
    everything = examples(original / "corpus", "forecasts")
    limit = sorted(row.text_tokens + row.series_tokens for row in everything)[len(everything) // 2]
    corpus = build(parts[0], max_tokens=limit)
    assert max(row.text_tokens + row.series_tokens for row in examples(corpus)) == limit
    lost = len(everything) - len(examples(corpus))
    assert manifest_of(corpus)["parts"][0]["dropped"] == {"examples over max_tokens": lost}


def test_parts_that_would_split_one_file_differently_are_refused(build, parts):
    other = parts[1] | {"source": parts[1]["source"] | {"split": [0.9, 0.05, 0.05]}}
    with pytest.raises(UserError, match="would train on the other's test data"):
        build(parts[0], other)


def test_a_manifest_of_a_newer_format_asks_for_an_upgrade(corpus):
    (corpus / "manifest.json").write_text(json.dumps(manifest_of(corpus) | {"format_version": 999}))
    with pytest.raises(UserError, match="Upgrade tsllm"):
        pipelines.stats(corpus)


def test_a_dry_run_estimates_what_a_build_then_writes(build, parts, tokenizer, tmp_path):
    absent = part("absent", {"kind": "monash", "path": tmp_path / "nowhere"}, "raw")
    sized = parts[0] | {"examples": 2000}
    found = pipelines.estimate({"tokenizer": tokenizer, "parts": [sized, parts[1], absent]}, workers=1, progress=False)
    assert list(found["missing"]) == ["absent"]
    assert "nowhere does not exist" in found["missing"]["absent"]
    total = pipelines.stats(build(sized, parts[1]))["total"]
    assert found["total"]["examples"] == total["examples"]
    assert found["total"]["tokens"] == pytest.approx(total["total_tokens"], 0.05)
    assert found["total"]["bytes"] == pytest.approx(total["bytes"], 0.5)


def test_a_file_url_names_the_same_folder_as_its_path(parts, corpus, tokenizer, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    pipelines.build({"tokenizer": tokenizer, "parts": parts}, (tmp_path / "url").as_uri(), workers=1, progress=False)
    assert rows_of(tmp_path / "url") == rows_of(corpus)
    assert not list((tmp_path / "elsewhere").iterdir())


@pytest.mark.parametrize("damage", [b"", b"{}", b"[" * 5000])
def test_a_damaged_plan_is_made_again(build, parts, corpus, damage):
    before = shard_times(corpus)
    for file in corpus.glob(".tsllm/*/*"):
        file.write_bytes(damage)
    assert shard_times(build(*parts)) == before


def test_a_damaged_count_under_a_whole_plan_is_named_and_then_made_again(build, parts, corpus):
    rows = rows_of(corpus)
    for file in corpus.glob(".tsllm/cache/*"):
        file.write_bytes(file.read_bytes()[:-1])
    min(corpus.glob("plain/train/*.parquet")).unlink()
    with pytest.raises(UserError, match=r"is damaged or missing\. Run the build again"):
        build(*parts)
    assert rows_of(build(*parts)) == rows


def test_a_slice_does_not_delete_the_parts_that_it_leaves_out(build, parts, corpus, tokenizer):
    with pytest.raises(UserError, match="holds the part 'plain', which this build leaves out"):
        pipelines.build({"tokenizer": tokenizer, "parts": parts}, corpus, only=["forecasts"], progress=False)
    assert pipelines.verify(corpus) == [] and examples(corpus, "plain")


def test_a_field_that_one_record_lacks_is_reported_with_the_record(build, parts, tmp_path):
    (template := tmp_path / "own.jinja").write_text("{{ item }} {{ channels[0].signal }}")
    with pytest.raises(UserError, match=r"record '(one|two)/s\d_\d'.*`item`"):
        build(parts[1] | {"task": {"kind": "raw", "templates": str(template)}})


def test_a_part_with_no_clear_question_is_not_told_to_lower_an_option_that_it_lacks(build, tmp_path):
    source = write_tsf(tmp_path / "flat.tsf", {"x": [1.0] * 60})
    with pytest.raises(UserError, match="yields no grounded_qa example") as raised:
        build(part("a", source, {"kind": "grounded_qa", "families": ["period"]}))
    assert "`context`" not in str(raised.value) and "lower" not in str(raised.value)
