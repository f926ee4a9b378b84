"""Reading tables against pandas and polars: processor time of a fresh process, start-up included.

python benchmarks/table_speed.py [FILES] [SERIES]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import processor_seconds

DAYS, STEPS, RUNS = 365, 30, 3
OURS = "import sys, tsllm.sources as s; assert sum(1 for _ in s.read('table', sys.argv[1])) == int(sys.argv[2])"
PANDAS = "import sys, pathlib, pandas; [pandas.read_csv(f{}) for f in pathlib.Path(sys.argv[1]).iterdir()]"
POLARS = "import sys, polars; polars.read_csv(sys.argv[1], try_parse_dates=True).partition_by('store')"


def least_seconds(code, *arguments):
    return min(processor_seconds([sys.executable, "-c", code, *arguments]) for _ in range(RUNS))


def main(files=500, series=100_000):
    random = np.random.default_rng(0)
    days = np.datetime64("2023-01-01") + np.arange(DAYS)
    with tempfile.TemporaryDirectory() as name:
        folder, path = Path(name) / "shops", Path(name) / "long.csv"
        folder.mkdir()
        for number in range(files):
            columns = {"sales": random.normal(100, 9, DAYS).round(2), "visits": random.poisson(40, DAYS)}
            pl.DataFrame({"date": days} | columns).write_csv(folder / f"shop_{number}.csv")
        ours = least_seconds(OURS, folder, files) if files else 0
        for label, more in [("read_csv", ""), ("with parse_dates", ", parse_dates=['date']")] if files else ():
            peer = least_seconds(PANDAS.format(more), folder)
            print(f"{files} files: {ours:.2f} s; pandas, {label}: {peer:.2f} s; {peer / ours:.2f} of its rate")

        stores = pl.Series([f"store_{number}" for number in range(series)]).gather(np.arange(series).repeat(STEPS))
        sales = random.normal(100, 9, series * STEPS).round(2)
        table = pl.DataFrame({"store": stores, "date": np.tile(days[:STEPS], series), "sales": sales})
        for order in ("store", "date") if series else ():
            table.sort(order, maintain_order=True).write_csv(path)
            ours, peer = least_seconds(OURS, path, series), least_seconds(POLARS, path)
            print(f"{series:,} series by {order}: {ours:.2f} s; polars: {peer:.2f} s; {ours / peer:.1f} times as long")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
