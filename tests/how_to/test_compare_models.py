import pytest

from how_to import run_page
from support import part


def test_three_models_are_compared_case_by_case(build, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    task = {"kind": "forecasting", "context": 48, "horizon": 8}
    source = {"kind": "synthetic", "length": 128, "split": [0.5, 0, 0.5]}
    build(part("forecasts", source, task, examples=12), part("questions", source, {"kind": "grounded_qa"}, examples=4))
    [(_, printed)], variables = run_page("docs/how-to/compare-models.md")
    assert "nmae samples nano" in " ".join(printed.split()) and "coverage" in printed
    errors = variables["errors"]
    assert set(errors.columns) == {"case", "nano", "seasonal_naive", "naive"}
    assert len(errors) > 2 and errors.equals(errors.drop_nulls())
