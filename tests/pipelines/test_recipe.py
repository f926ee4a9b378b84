import json

import pytest

from tsllm.pipelines.recipe import load_recipe
from tsllm.schemas.errors import UserError

from support import part

RECIPE = """\
# Café sales
seed: 3
parts:
  - name: sales
    source: {kind: table, path: data/sales.csv, description: "Café sales"}
    task: {kind: forecasting, horizon: 8}
    examples: 1000
"""


@pytest.mark.parametrize(
    "data",
    [
        RECIPE.encode(),
        RECIPE.encode("utf-8-sig"),
        RECIPE.encode("utf-16"),
        RECIPE.encode("cp1252"),
        RECIPE.replace("\n", "\r\n").encode(),
        RECIPE.replace(": ", ":\xa0").replace("  ", "\xa0\xa0").encode(),
        f"---\n{RECIPE}\n\n".encode(),
    ],
)
def test_a_recipe_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "recipe.yaml").write_bytes(data)
    (found,) = load_recipe(tmp_path / "recipe.yaml").parts
    assert (found.seed, found.examples, found.task.horizon) == (3, 1000, (8, 8))
    assert (found.source.path, found.source.description) == (str(tmp_path / "data/sales.csv"), "Café sales")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed:", "sead:", "unknown key 'sead'. Did you mean 'seed'"),
        ("examples:", "exmples:", r"parts\[0\]: unknown key 'exmples'. Did you mean 'examples'"),
        ("horizon:", "horizen:", "part 'sales': task: unknown key 'horizen'. Did you mean 'horizon'"),
        ("path:", "pth:", "unknown key 'pth'. Did you mean 'path'"),
        ("kind: table", "kind: tabel", "unknown source kind 'tabel'. Did you mean 'table'"),
        ("kind: forecasting", "kind: forecast", "Did you mean 'forecasting'"),
        ("kind: forecasting, ", "", "task needs a `kind`"),
        ("kind: table", "kind: 'no.such:Thing'", "cannot load the source 'no.such:Thing'"),
        ("horizon: 8", "horizon: 0", "horizon: should be from 1"),
        ("name: sales", "name: ../up", "cannot name a part's folder"),
        ("name: sales", "name: README.md", "cannot name a part's folder"),
        ("examples: 1000", "examples: 1000\n    tokens: 5M", "`examples` and `tokens` both set"),
        ("examples: 1000", "weight: 2", "a `weight` is a share of the recipe's `tokens`"),
        ("horizon: 8", "examples: 8", "`examples` is a key of the part"),
        ("seed: 3", "tokens: 1M", "go to none"),
        ("seed: 3", "holdout: [{kind: gift_evl, path: x}]", "holdout: unknown source kind 'gift_evl'"),
        (RECIPE, f"```yaml\n{RECIPE}```", "Remove the lines of backticks"),
        (RECIPE, "", "is empty"),
        (RECIPE, "a,b\n1,2\n", "expected keys and values"),
    ],
)
def test_a_mistake_names_the_key_and_the_remedy(tmp_path, old, new, message):
    (tmp_path / "recipe.yaml").write_text(RECIPE.replace(old, new), "utf-8")
    with pytest.raises(UserError, match=f"recipe.yaml.*{message}") as error:
        load_recipe(tmp_path / "recipe.yaml")
    assert "\n" not in str(error.value)


def test_names_that_differ_only_in_case_would_share_a_folder():
    with pytest.raises(UserError, match="two parts are named"):
        load_recipe({"parts": [part("a", "classic", "raw"), part("A", "classic", "raw")]})


def test_the_recipes_tokens_go_by_weight_to_the_parts_without_a_size():
    sizes = [{"weight": 3}, {}, {"tokens": "5k"}, {"examples": 7}]
    parts = [part(f"p{number}", "classic", "raw", **size) for number, size in enumerate(sizes)]
    assert [one.tokens for one in load_recipe({"tokens": "1M", "parts": parts}).parts] == [
        750_000,
        250_000,
        5000,
        None,
    ]


def test_the_recipe_in_the_manifest_names_no_local_folder(tmp_path, tokenizer):
    (tmp_path / "own.jinja").write_text("{{ channels[0].signal }}")
    source = {"kind": "table", "path": str(tmp_path / "sales.csv")}
    task = {"kind": "raw", "templates": str(tmp_path / "own.jinja")}
    public = load_recipe({"tokenizer": tokenizer, "parts": [part("a", source, task)], "holdout": [source]}).public
    assert "/" not in json.dumps(public)
    assert public["parts"][0]["source"]["path"] == "sales.csv"


def test_the_paper_recipe_keeps_its_data_under_one_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = load_recipe("paper")
    files = [one for one in recipe.readers if one.source_kind != "synthetic"]
    assert all(one.source.path == str(tmp_path / "data" / one.source_kind) for one in files)
    assert len({one.source_kind for one in recipe.parts}) == 21
    scored_on = {"gift_eval", "ucr", "uea", "context_is_key", "time_series_exam"}
    assert {held.source_kind for held in recipe.holdout} == scored_on
