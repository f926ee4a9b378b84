"""`--only`, `--skip-missing`, `--scale`, `--set` and `--data`."""

import socket

import pytest

from tsllm.pipelines.recipe import load_recipe
from tsllm.schemas.errors import UserError
from tsllm.schemas.overrides import parse_overrides
from tsllm.sources import FileSource

from support import part, walks, write_tsf


def sizes(recipe):
    return {one.name: (one.examples, one.tokens, one.fraction) for one in recipe.parts}


@pytest.fixture
def mixed():
    return {
        "tokens": "4M",
        "parts": [
            part("a", "classic", "raw", examples="10k", balance={"caps": {"co2": 500}}),
            part("b-1", "classic", "raw", weight=3),
            part("b-2", "classic", "raw"),
            part("c.v2", "classic", "raw", fraction=0.5),
        ],
    }


def test_scale_multiplies_every_kind_of_size(mixed):
    recipe = load_recipe(mixed, scale=0.01)
    assert sizes(recipe) == {
        "a": (100, None, 1),
        "b-1": (None, 30_000, 1),
        "b-2": (None, 10_000, 1),
        "c.v2": (None, None, 0.005),
    }
    assert recipe.parts[0].balance.caps == {"co2": 5}
    assert sizes(load_recipe(recipe.public)) == sizes(recipe)
    assert sizes(load_recipe({"parts": [part("a", "classic", "raw")]}, scale=0.1)) == {"a": (None, None, 0.1)}
    assert load_recipe(mixed, scale=1e-9).parts[0].examples == 1


def test_only_leaves_a_part_the_size_that_it_has_in_the_whole_recipe(mixed):
    recipe = load_recipe(mixed, only=["*-2", "a"])
    assert sizes(recipe) == {"a": (10_000, None, 1), "b-2": (None, 1_000_000, 1)}
    assert list(recipe.skipped) == ["b-1", "c.v2"]
    assert sizes(load_recipe(recipe.public)) == sizes(recipe)


def test_set_reaches_entries_by_name_pattern_and_index(mixed):
    pairs = ["seed=7", "parts.b-*.task.length=64", "parts.a.tokens=5k", "parts.c.v2.source.description=Sales: EU #1"]
    recipe = load_recipe(mixed, changes=parse_overrides([*pairs, "parts[1].weight=null", "parts.0.balance=null"]))
    a, first, second, c = recipe.parts
    assert (a.seed, a.examples, a.tokens, a.balance.caps) == (7, None, 5000, {})
    assert first.task == second.task != a.task and first.tokens == second.tokens == 2_000_000
    assert c.source.description == "Sales: EU #1"
    assert mixed["parts"][1]["task"] == "raw"


def test_set_changes_one_use_of_an_alias():
    recipe = load_recipe("paper", changes={"parts.gift-pretrain.source.path": "/other", "holdout.ucr": None})
    paths = [one.source.path for one in recipe.parts if one.source_kind == "gift_pretrain"]
    assert paths[0] == "/other" and "/other" not in paths[1:]
    assert "ucr" not in [held.source_kind for held in recipe.holdout]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": ["b1"]}, "--only: no part is named 'b1'. Did you mean 'b-1'"),
        ({"scale": 0}, "above 0"),
        ({"scale": float("nan")}, "above 0"),
        ({"changes": {"sead": 1}}, "Did you mean 'seed'"),
        ({"changes": {"parts.b1.examples": 1}}, "--set parts.b1.examples: no entry is named 'b1'"),
        ({"changes": {"parts.a.exmples": None}}, "no 'exmples' to remove. Did you mean 'examples'"),
        ({"changes": {"tokens.a": 1}}, "'4M' has no key 'a'"),
    ],
)
def test_a_mistake_in_an_option_is_named(mixed, options, message):
    with pytest.raises(UserError, match=message):
        load_recipe(mixed, **options)


def test_data_stands_for_the_folder_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def paths(*given):
        parts = [part(f"p{n}", {"kind": "monash", "path": path}, "raw") for n, path in enumerate(given)]
        return [one.source.path for one in load_recipe({"parts": parts}, data="/big").parts]

    assert paths("./data/m", "data", "own.tsf", "/abs") == ["/big/m", "/big", str(tmp_path / "own.tsf"), "/abs"]
    assert paths("own.tsf", "memory://data/x") == ["/big/own.tsf", "memory://data/x"]
    paper = load_recipe("paper", data="memory://bucket")
    files = [one for one in paper.readers if isinstance(one.source, FileSource)]
    assert all(one.source.path == f"memory://bucket/{one.source_kind}" for one in files)
    assert [one.source.signals for one in files if one.source_kind == "ecg_qa"] == ["memory://bucket/ptbxl"]


@pytest.fixture
def incomplete(tmp_path):
    return {
        "parts": [
            part("there", write_tsf(tmp_path / "a.tsf", walks(2)), "raw"),
            part("gone", {"kind": "ucr", "path": tmp_path / "ucr"}, "classification"),
            part("made", "synthetic", "raw"),
        ],
        "holdout": [{"kind": "gift_eval", "path": str(tmp_path / "gift_eval")}],
    }


def test_skip_missing_refuses_to_go_without_a_holdout_that_could_match(incomplete):
    with pytest.raises(UserError, match=r"gift_eval could match there, but .* Run `tsllm fetch gift_eval`"):
        load_recipe(incomplete, skip_missing=True)
    recipe = load_recipe(incomplete, skip_missing=True, changes={"holdout.gift_eval": None})
    assert [one.name for one in recipe.parts] == ["there", "made"]
    assert "does not exist. Run `tsllm fetch ucr`" in recipe.skipped["gone"]


def test_a_holdout_that_can_match_nothing_is_skipped_and_not_claimed(incomplete):
    recipe = load_recipe(incomplete, skip_missing=True, only=["gone", "made"])
    assert [one["name"] for one in recipe.public["parts"]] == ["made"]
    assert recipe.holdout == recipe.public["holdout"] == []
    with pytest.raises(UserError, match="leaves no part"):
        load_recipe(incomplete, skip_missing=True, only="gone")


def test_a_source_that_cannot_be_listed_is_not_taken_for_missing(incomplete, monkeypatch):
    def refuse(self):
        raise UserError("Cannot list it") from PermissionError()

    monkeypatch.setattr("tsllm.sources.monash.Monash.inputs", refuse)
    with pytest.raises(UserError, match="Cannot list it"):
        load_recipe(incomplete, skip_missing=True)


def test_skip_missing_skips_a_part_whose_teacher_is_not_there():
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        teacher = {"name": "t", "kind": "openai", "model": "m"}
        teacher["base_url"] = f"http://127.0.0.1:{server.getsockname()[1]}/v1"
        recipe = {"teachers": [teacher], "parts": [part("a", "classic", "raw"), part("b", "classic", "open_qa")]}
        assert "No server for teacher 't'" in load_recipe(recipe, skip_missing=True).skipped["b"]
        server.listen()
        assert not load_recipe(recipe, skip_missing=True).skipped
        teacher["api_key_env"] = "TSLLM_TEST_UNSET_KEY"
        assert "needs a key" in load_recipe(recipe, skip_missing=True).skipped["b"]
