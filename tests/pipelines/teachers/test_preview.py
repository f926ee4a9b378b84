import json

import pytest
from typer.testing import CliRunner

from tsllm import pipelines
from tsllm.cli.main import app
from tsllm.schemas.errors import UserError

from support import examples, part, text_of
from teacher_support import Said, write_series


@pytest.fixture
def recipe(tmp_path, tokenizer):
    source = {"kind": "table", "path": write_series(tmp_path / "load.csv")}

    def write(server, **options):
        parts = [part("ahead", source, "forecasting"), part("qa", source, "open_qa", examples=10)]
        (tmp_path / "r.yaml").write_text(
            json.dumps({"tokenizer": tokenizer, "parts": parts, "teachers": [server.teacher(**options)]})
        )
        return str(tmp_path / "r.yaml")

    return write


def run(*arguments):
    return CliRunner().invoke(app, ["preview", *arguments], catch_exceptions=False).stdout


def test_a_preview_shows_every_part_and_calls_no_teacher(serve, recipe, tmp_path):
    server = serve()
    shown = run(recipe(server), "-n", "2")
    assert (shown.count("== ahead"), shown.count("== qa"), shown.count("-- to teacher fake")) == (2, 2, 2)
    assert "Add --ask" in shown
    assert not server.calls
    assert {file.name for file in tmp_path.iterdir()} == {"load.csv", "r.yaml"}


def test_asking_pays_for_the_examples_shown_and_the_build_reuses_them(serve, recipe, tmp_path):
    server, out = serve(), tmp_path / "corpus"
    shown = pipelines.preview(recipe(server), parts=["qa"], ask=True, out=out)
    assert len(server.calls) == len(shown) == 3
    pipelines.build(recipe(server), out, workers=1, progress=False)
    assert len(server.calls) == 10
    built = {example.id: text_of(example, "assistant") for example in examples(out, "qa")}
    assert all(built[one.example.id] == text_of(one.example, "assistant") for one in shown)


@pytest.mark.parametrize(("options", "calls"), [({"server_id": "weights-1"}, 2), ({}, 4)])
def test_a_second_preview_reuses_replies_unless_the_weights_may_have_changed(serve, recipe, tmp_path, options, calls):
    server = serve()
    for _ in range(2):
        pipelines.preview(recipe(server, **options), examples=2, parts=["qa"], ask=True)
    assert len(server.calls) == len(list((tmp_path / "cache").rglob("*.json"))) == calls


def test_rejected_replies_are_shown_with_their_problems(serve, recipe):
    server = serve(lambda call, number: Said("It is fine. Its mean is {5|mean(x)}." if number else "\x1b[2Jgone"))
    arguments = (recipe(server), "--part", "qa", "-n", "1", "--ask")
    shown = run(*arguments)
    assert "(false citation: {5|mean(x)}: it is " in shown and "dropped" in shown
    assert "\x1b" not in shown and r"\x1b[2Jgone" in shown
    assert [one["reason"] for one in json.loads(run(*arguments, "--json"))["rejected"]] == ["false citation"] * 2


def test_an_unknown_part_is_named(serve, recipe):
    with pytest.raises(UserError, match="Did you mean 'ahead'"):
        pipelines.preview(recipe(serve()), parts=["ahed"])


@pytest.mark.slow
def test_the_demo_recipe_previews():
    shown = [json.loads(line) for line in run("demo", "-n", "1", "--json").splitlines()]
    assert len(shown) >= 4 and all(one["messages"] for one in shown)
