import pandas as pd

from tsllm.model import forecast

from forecasting_support import write_sales
from how_to import run_page
from support import examples


def test_the_guide_leads_from_a_frame_to_a_frame(tmp_path, monkeypatch, tokenizer, capsys):
    monkeypatch.chdir(tmp_path)
    write_sales(tmp_path / "sales.csv", ahead=0)
    locally = {'{"parts"': f'{{"tokenizer": {tokenizer!r}, "parts"', '"stores")': '"stores", workers=1)'}
    _, names = run_page("docs/how-to/forecast-a-dataframe.md", replace=locally)
    week, sales = names["week"], names["sales"]
    assert week.time.tolist() == pd.date_range("2024-04-30", periods=7).tolist() * 3
    levels = week.groupby("item").forecast.mean().to_numpy() / sales.groupby("store").units.mean().to_numpy()
    assert abs(levels - 1).max() < 0.15
    assert repr(forecast(sales, "naive", 1)[0]).startswith("Forecast(item=")
    assert len(names["windows"]) == 2 * 3 * 4 * 7
    assert "units: " in capsys.readouterr().out
    assert {example.dataset for example in examples(tmp_path / "stores")} == {"sales"}
