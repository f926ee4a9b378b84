import json

import pytest

from tsllm import pipelines
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate

from support import examples, part, rows_of, text_of
from teacher_support import Said, write_series

TASK = {"kind": "aspect_forecasting", "context": 48, "horizon": 8, "scales": [[6, 4]], "clusters": 2, "stride": 7}


def script(call, number):
    if "five sentences" in call.prompt:
        return Said("Demand follows the working day.")
    return Said("They swing alike." if "in common" in call.prompt else "It swings gently.")


@pytest.fixture
def load(tmp_path):
    return {"kind": "table", "path": write_series(tmp_path / "data" / "load.csv")}


@pytest.mark.parametrize("show", ["numbers", "plot"])
def test_a_teacher_describes_each_shape_once_for_all_units(build, serve, load, show):
    server = serve(script)
    recipe = {"teachers": [server.teacher(show=show)], "shard_examples": 20}
    corpus = build(part("a", load, TASK), **recipe)
    (built,) = Manifest.read(locate(corpus)).parts
    assert len(built.units) > 2
    assert built.teachers["fake"].accepted == 5
    asked = [call.prompt for call in server.calls if "Dataset: load" in call.prompt]
    assert len(asked) == 5
    assert not any("2024" in prompt for prompt in asked)
    for example in examples(corpus):
        assert "Demand follows the working day." in text_of(example, "user")
        assert "It swings gently. They swing alike." in text_of(example, "user")
    rows, calls = rows_of(corpus), len(server.calls)
    assert rows_of(build(part("a", load, TASK), **recipe | {"shard_examples": 30})) == rows
    assert len(server.calls) == calls


def test_a_false_description_gives_way_to_the_measured_one(build, serve, load):
    server = serve(lambda call, number: Said("Its maximum is 912.5.") if "brief guess" in call.prompt else None)
    corpus = build(part("a", load, TASK), teachers=[server.teacher()])
    assert Manifest.read(locate(corpus)).parts[0].teachers["fake"].rejected == {"uncited figure": 4}
    (study,) = Manifest.read(locate(corpus)).parts[0].studies.values()
    (measured,) = Manifest.read(locate(build(part("a", load, TASK), out="without"))).parts[0].studies.values()
    typical = [[shape["typical"] for shape in json.loads(one)["scales"][0]["shapes"]] for one in (study, measured)]
    assert typical[0] == typical[1] and all(typical[0])


def test_nothing_is_asked_by_a_dry_run_or_where_the_teacher_is_not_wanted(build, serve, load, tokenizer):
    server = serve(script)
    recipe = {"tokenizer": tokenizer, "parts": [part("a", load, TASK)], "teachers": [server.teacher()]}
    assert pipelines.estimate(recipe, workers=1, progress=False)["total"]["requests"] == 5
    parts = part("a", load, TASK | {"use_teacher": False}), part("b", load, TASK | {"aspects": "statistical"})
    assert rows_of(build(*parts, teachers=[server.teacher()])) == rows_of(build(*parts, out="without"))
    assert not server.calls
