"""Library code leaves the interpreter's settings as its caller had them."""

import json
import os
import re
import sys

import pytest

from tsllm import pipelines
from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.remote.shipping import ONE_THREAD
from tsllm.schemas.errors import UserError

from support import ROOT, examples

PACKAGES = ("analysis", "evaluation", "model", "pipelines", "schemas", "sources", "templates")
SETTER = re.compile(
    r"sys\.path\.\w+|sys\.set\w+|os\.environ(?:\[.*\] =|\.(?:setdefault|update|pop))|os\.(?:putenv|chdir|umask)"
    r"|gc\.(?:set_\w+|freeze|disable)|warnings\.(?:filterwarnings|simplefilter)|signal\.signal|atexit\.register"
    r"|basicConfig|logging\.disable|setLevel|addHandler|field_size_limit|setlocale|set_start_method|set_verbosity"
    r"|random\.seed|manual_seed|np\.set(?:err|_printoptions)|torch\.set_\w+|torch\.backends\.\w+\.enable_\w+"
    r"|set_cpu_count|pl\.Config\.|pd\.set_option|matplotlib\.use|rcParams|pyplot"
)
# These undo the change before they return.
TEMPORARY = {
    "model/pretrained.py": {"manual_seed"},  # of a generator of its own
    "model/training/optimiser_files.py": {"warnings.filterwarnings"},
    "model/training/ranks.py": {"manual_seed", "torch.backends.cuda.enable_cudnn_sdp"},
    "pipelines/remote/logs.py": {"addHandler"},
    "pipelines/tasks/shapes.py": {"warnings.simplefilter"},
    "schemas/plugins.py": {"sys.path.append", "sys.path.remove"},
    "sources/table/delimited.py": {"field_size_limit"},
}
# These make it only in a worker process.
IN_WORKERS = {
    "analysis/verification.py": {"gc.set_threshold"},
    "model/training/loader.py": {"gc.freeze"},
    "pipelines/engine/local.py": {"gc.set_threshold", "signal.signal"},
    "pipelines/remote/shipping.py": {"sys.path.insert"},
    "pipelines/remote/submission.py": {"os.environ.setdefault"},
}
PLUGIN = """
from tsllm.sources.synthetic.source import Synthetic

class Own(Synthetic):
    def inputs(self):
        import beside_the_recipe  # long after the recipe was loaded
        return super().inputs()
"""


def test_only_the_listed_modules_touch_a_global_setting():
    allowed, found = TEMPORARY | IN_WORKERS, {}
    for file in (file for package in PACKAGES for file in (ROOT / package).rglob("*.py")):
        name = file.relative_to(ROOT).as_posix()
        if setters := set(SETTER.findall(file.read_text("utf-8"))) - allowed.get(name, set()):
            found[name] = setters
    assert found == {}


@pytest.fixture
def write_recipe(tokenizer):
    def write(folder):
        folder.mkdir(exist_ok=True)
        (folder / "own_source.py").write_text(PLUGIN)
        (folder / "beside_the_recipe.py").write_text("")
        parts = [{"name": "a", "source": "own_source:Own", "task": "foundations", "examples": 4}]
        (folder / "recipe.yaml").write_text(json.dumps({"tokenizer": tokenizer, "parts": parts}))
        return folder / "recipe.yaml"

    yield write
    for name in ("own_source", "beside_the_recipe"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "options",
    [
        {"workers": 1},
        pytest.param({"workers": 2}, marks=pytest.mark.slow),
        pytest.param({"beam_options": ["--runner=FnApiRunner"]}, marks=pytest.mark.slow),
    ],
)
def test_a_plug_in_beside_its_recipe_leaves_the_path_and_environment(write_recipe, tmp_path, monkeypatch, options):
    for name in ONE_THREAD:
        monkeypatch.delenv(name, raising=False)
    path = list(sys.path)
    recipe = load_recipe(write_recipe(tmp_path))
    assert sys.path == path
    pipelines.build(recipe, tmp_path / "corpus", progress=False, **options)
    assert len(examples(tmp_path / "corpus")) == 4
    assert sys.path == path and not ONE_THREAD.keys() & os.environ.keys()


def test_a_plug_in_is_not_mistaken_for_another_recipes(write_recipe, tmp_path):
    load_recipe(write_recipe(tmp_path / "first"))
    with pytest.raises(UserError, match=r"'own_source' was already imported from .*first"):
        load_recipe(write_recipe(tmp_path / "second"))
