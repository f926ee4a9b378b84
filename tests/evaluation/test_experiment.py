import re
import runpy
import sys
from pathlib import Path

from tsllm.model.training.preset import load_preset
from tsllm.pipelines.recipe import load_recipe

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "benchmarks/experiment"


def test_the_documented_families_are_scored_on_series_and_a_wording_never_trained_on(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(FOLDER), *sys.path])
    script = runpy.run_path(str(FOLDER / "run.py"))
    parts = {part.name: part for part in load_recipe(script["recipe"](tmp_path)).parts}
    assert set(load_preset(FOLDER / "preset.yaml").stages.finetune.mixture) <= {*parts, "*"}

    scored = {options.get("parts") for _, _, options, _ in script["scorings"](tmp_path, None, "test").values()} - {
        None
    }
    trained = [part for name, part in parts.items() if name not in scored]
    assert all(parts[name].source.split.train == 0 for name in scored)
    assert {parts[name].source.seed for name in scored}.isdisjoint(getattr(p.source, "seed", None) for p in trained)
    wordings = [part.task.use_wordings for part in trained if part.task_kind == "grounded_qa"]
    assert all(own and set(own).isdisjoint(parts["new-wording"].task.use_wordings) for own in wordings)
    documented = re.findall(r"`(\w+)`", (ROOT / "docs/experiment.md").read_text("utf-8"))
    assert set(parts["ten-families"].task.families) <= set(documented)
