"""The manual's examples run as printed."""

import json
import re
import sys

import pytest

from tsllm import pipelines
from tsllm.evaluation import evaluate
from tsllm.pipelines.recipe import load_recipe
from tsllm.schemas.options import parse_yaml

from support import ROOT, SHORT_SERIES, blocks, examples, part, text_of

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_plug_ins_work_and_an_edit_to_them_rebuilds(tmp_path, tokenizer, monkeypatch):
    monkeypatch.delitem(sys.modules, "plugins", raising=False)
    page = "CONTRIBUTING.md"
    (tmp_path / "plugins.py").write_text("\n".join(blocks(page, "python")))
    (tmp_path / "peak.jinja").write_text(blocks(page, "jinja")[0])
    (tmp_path / "recipe.yaml").write_text(f"{blocks(page, 'yaml')[0]}tokenizer: {json.dumps(tokenizer)}\n")
    (tmp_path / "gauges").mkdir()
    (tmp_path / "gauges/rhine.txt").write_text(" ".join(str(int(step % 64 == 9)) for step in range(640)))

    def answers():
        pipelines.build(tmp_path / "recipe.yaml", tmp_path / "corpus", workers=1, progress=False)
        return [text_of(example, "assistant") for example in examples(tmp_path / "corpus")]

    assert answers() == ["At step 9."] * 10
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    result = evaluate("plugins:Floods", tmp_path / "gauges", "naive", progress=False)
    assert result.metrics["mae"] == 1 / 16  # the forecast is 0, and one of its 16 steps is a peak
    (tmp_path / "plugins.py").write_text((tmp_path / "plugins.py").read_text().replace("At step", "Step"))
    del sys.modules["plugins"]
    assert answers() == ["Step 9."] * 10
    del sys.modules["plugins"]


def test_the_own_template_is_used(tmp_path, build):
    (tmp_path / "sales.jinja").write_text(blocks("docs/reference/tasks.md", "jinja")[0])
    task = {"kind": "forecasting", "templates": str(tmp_path / "sales.jinja")}
    rows = examples(build(part("a", SHORT_SERIES, task, examples=30)))
    assert {text_of(row, "user").split()[0] == "Please" for row in rows} == {True, False}
    assert {row.meta["template"] for row in rows} == {"plain", "polite"}


@pytest.mark.parametrize("page", ["README.md", "docs/reference/recipes.md"])
def test_the_first_recipe_loads(page):
    assert load_recipe(parse_yaml(blocks(page, "yaml")[0], page)).parts[0].name == "sales"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_page_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert broken == []


def test_the_index_links_every_page():
    index = ROOT / "docs/README.md"
    linked = {index.parent / path for path in re.findall(r"\]\(([^)#]+)", prose(index))}
    assert [page.name for page in index.parent.rglob("*.md") if page != index and page not in linked] == []
